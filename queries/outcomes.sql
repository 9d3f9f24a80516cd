-- title: Outcomes over time
-- description: How many rallies came to each outcome, in each period.
-- param: minutes = 60 -- the length of a period
-- param: thread = '' -- only this thread
SELECT
    toStartOfInterval(started_at, toIntervalMinute({minutes:UInt32})) AS period, outcome, count() AS rallies,
    round(100 * rallies / sum(rallies) OVER (PARTITION BY period), 1) AS percent
FROM bare_rallies
WHERE started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY period, outcome
ORDER BY period, rallies DESC, outcome
