-- title: Findings by kind
-- description: How often each kind of fault began, the gravest first, with its latest summary.
-- param: thread = '' -- only this thread
SELECT kind, any(f.severity) AS severity, count() AS times, min(ts) AS first_at, argMax(summary, (ts, summary)) AS latest
FROM findings AS f
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY kind
ORDER BY indexOf(['critical', 'error', 'warning', 'info'], severity), first_at, kind
