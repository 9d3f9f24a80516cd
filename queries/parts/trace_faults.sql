-- One row per trace whose money is wrong, on days when the sources join well enough to tell.
-- asks: unjoined
SELECT status, ts, thread_id, rally_id, trace_id, ledger_usd, posthog_usd, evidence
FROM spend
WHERE status NOT IN ('matched', 'unchecked') AND toDate(ts) NOT IN ($unjoined)
