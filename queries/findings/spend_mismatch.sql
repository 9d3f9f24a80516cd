-- A trace's two sides are more than 1% apart.
-- severity: warning
-- advice: `rallylog trace` lists both sides. Fewer rows on one means a lost row; as many rows means that PostHog used its own price.
SELECT concat('The ledger has $', toString(ledger_usd), ' for this trace, and PostHog $', toString(posthog_usd)) AS summary
FROM ($trace_faults) WHERE status = 'mismatch'
