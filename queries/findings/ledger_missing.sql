-- PostHog has a trace's charges, and the ledger has none.
-- severity: error
-- advice: The insert into usage_events failed, usually on row-level security: only the service role may insert. Check the worker's Supabase key, and backfill from PostHog.
SELECT concat('PostHog has $', ifNull(toString(posthog_usd), '?'), ' for this trace, and the ledger has nothing') AS summary
FROM ($trace_faults) WHERE status = 'ledger_missing'
