-- title: Findings over time
-- description: How many faults began in each period, by severity.
-- param: minutes = 60 -- the length of a period
-- param: thread = '' -- only this thread
-- param: kind = '' -- only this kind
SELECT toStartOfInterval(ts, toIntervalMinute({minutes:UInt32})) AS period, severity, count() AS findings
FROM findings_between(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')}, thread = {thread:String})
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ({kind:String} = '' OR kind = {kind:String})
GROUP BY period, severity
ORDER BY period, severity
