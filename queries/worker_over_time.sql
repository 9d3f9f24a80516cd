-- title: Worker invocations over time
-- description: Invocations by outcome, in each period.
-- param: minutes = 60 -- the length of a period
SELECT toStartOfInterval(ts, toIntervalMinute({minutes:UInt32})) AS period, attrs['outcome'] AS outcome, count() AS invocations
FROM events WHERE kind = 'invocation' AND ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
GROUP BY period, outcome
ORDER BY period, outcome
