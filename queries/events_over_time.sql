-- title: Events by source
-- description: How many events each source gave, in each period.
-- param: minutes = 60 -- the length of a period
SELECT toStartOfInterval(ts, toIntervalMinute({minutes:UInt32})) AS period, source, count() AS events
FROM events WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
GROUP BY period, source
ORDER BY period, source
