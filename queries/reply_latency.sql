-- title: Reply latency percentiles
-- description: Milliseconds from a chat to its first reply, in each period. Detached runs are left out.
-- param: minutes = 1440 -- the length of a period
-- param: thread = '' -- only this thread
WITH quantilesExactInclusive(0.5, 0.9, 0.99)(assumeNotNull(first_reply_ms)) AS percentiles
SELECT
    toStartOfInterval(started_at, toIntervalMinute({minutes:UInt32})) AS period, count() AS rallies,
    round(percentiles[1]) AS p50_ms, round(percentiles[2]) AS p90_ms, round(percentiles[3]) AS p99_ms, max(first_reply_ms) AS max_ms
FROM bare_rallies
WHERE replies > 0 AND NOT detached AND started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY period
ORDER BY period
