-- title: Severe findings
-- description: The kinds of error that began in the period, and the critical faults that have not ended, whenever they began.
SELECT kind, count() AS times, max(ts) AS last_at, argMax(f.summary, (ts, f.summary)) AS summary, argMax(f.rally_id, ts) AS rally_id, argMax(f.advice, ts) AS advice
FROM findings_between(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')}, thread = '') AS f
WHERE severity IN ('critical', 'error')
GROUP BY kind
ORDER BY last_at DESC, kind
