-- title: The ledger against PostHog
-- description: Traces by how their two sides compare, with the latest of each status as an example.
-- param: thread = '' -- only this thread
SELECT
    status, count() AS traces, sum(s.ledger_usd) AS ledger_usd, sum(s.posthog_usd) AS posthog_usd,
    min(ts) AS first_at, max(ts) AS last_at, argMax(trace_id, ts) AS last_trace
FROM spend AS s
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY status
ORDER BY traces DESC, status
