-- title: Tether sessions over time
-- description: How the sessions that started in each period stand now. A pipeline counts as its stages.
-- param: minutes = 60 -- the length of a period
SELECT toStartOfInterval(started_at, toIntervalMinute({minutes:UInt32})) AS period, status, count() AS sessions
FROM tether_sessions
WHERE NOT is_pipeline AND started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
GROUP BY period, status
ORDER BY period, status
