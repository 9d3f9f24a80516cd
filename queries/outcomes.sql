-- title: Outcomes over time
-- description: How many rallies came to each outcome, in each period.
-- param: minutes = 60 -- the length of a period
SELECT
    toStartOfInterval(started_at, toIntervalMinute({minutes:UInt32})) AS period, outcome, count() AS rallies,
    round(100 * rallies / sum(rallies) OVER (PARTITION BY period), 1) AS percent
FROM rallies
WHERE started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
GROUP BY period, outcome
ORDER BY period, rallies DESC, outcome
