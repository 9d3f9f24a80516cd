-- title: Gate verdicts over time
-- description: What the gates said, in each period.
-- param: minutes = 60 -- the length of a period
-- param: thread = '' -- only this thread
-- param: bot = '' -- only this bot
SELECT toStartOfInterval(ts, toIntervalMinute({minutes:UInt32})) AS period, verdict, count() AS verdicts
FROM gate_verdicts WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')} AND ({thread:String} = '' OR thread_id = {thread:String}) AND ({bot:String} = '' OR bot = {bot:String})
GROUP BY period, verdict
ORDER BY period, verdict
