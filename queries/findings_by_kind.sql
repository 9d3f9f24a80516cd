-- title: Findings by kind
-- description: How often each kind of fault began, the gravest first, with its latest summary.
-- param: thread = '' -- only this thread
SELECT kind, any(f.severity) AS severity, count() AS times, min(ts) AS first_at, argMax(summary, (ts, summary)) AS latest
FROM findings_between(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')}, thread = {thread:String}) AS f
WHERE ts >= {since:DateTime64(3, 'UTC')}
GROUP BY kind
ORDER BY indexOf(['critical', 'error', 'warning', 'info'], severity), first_at, kind
