-- title: Reconciliation over time
-- description: Traces by how the ledger compares with PostHog, in each period.
-- param: minutes = 60 -- the length of a period
-- param: thread = '' -- only this thread
SELECT toStartOfInterval(ts, toIntervalMinute({minutes:UInt32})) AS period, status, count() AS traces
FROM spend WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')} AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY period, status
ORDER BY period, status
