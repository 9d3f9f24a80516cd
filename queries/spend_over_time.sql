-- title: Spend over time
-- description: Each real charge once, by seam, in each period.
-- param: minutes = 60 -- the length of a period
-- param: thread = '' -- only this thread
SELECT toStartOfInterval(ts, toIntervalMinute({minutes:UInt32})) AS period, seam, sum(c.cost_usd) AS cost_usd
FROM bare_charges AS c WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')} AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY period, seam
ORDER BY period, seam
