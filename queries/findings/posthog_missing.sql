-- The ledger has a trace's charges, and PostHog has none.
-- severity: warning
-- advice: The money is recorded, but PostHog's dashboards are short of it. Check the worker's PostHog key, and that it flushes before it ends.
SELECT concat('The ledger has $', ifNull(toString(ledger_usd), '?'), ' for this trace, and PostHog has nothing') AS summary
FROM ($trace_faults) WHERE status = 'posthog_missing'
