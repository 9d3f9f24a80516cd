-- Findings by kind in a period, with the count in the one of the same length before it.
WITH {since:DateTime64(3, 'UTC')} AS start, ts >= start OR ifNull(ended_at >= start, false) AS during
SELECT kind, any(severity) AS gravity, countIf(during) AS times, countIf(NOT during) AS times_before, countIf(during AND ended_at IS NOT NULL) AS healed,
    minIf(ts, during) AS first_at, maxIf(ts, during) AS last_at, uniqExactIf(thread_id, during AND thread_id != '') AS threads,
    argMinIf(summary, ts, during) AS example, argMinIf(rally_id, ts, during) AS example_rally, argMinIf(advice, ts, during) AS what_to_do
FROM ($findings)
WHERE ts < {until:DateTime64(3, 'UTC')} AND (during OR ts >= subtractMilliseconds(start, dateDiff('millisecond', start, {until:DateTime64(3, 'UTC')})))
GROUP BY kind
ORDER BY times = 0, indexOf(['critical', 'error', 'warning', 'info'], gravity), times DESC, kind
