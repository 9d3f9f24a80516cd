-- One row per rally that went wrong, with the one fault that findings name for it.
SELECT
    multiIf(
        orphaned, 'run_orphaned',
        outcome = 'failed', 'dispatch_failed',
        outcome IN ('lost_terminal', 'stalled'), toString(outcome),
        has(skips, 'no_api_key'), 'no_api_key',
        outcome = 'debounced' AND author_id != '' AND author_id NOT IN (SELECT agent_id FROM agents WHERE is_bot), 'debounced_human',
        toString(healed_from)
    ) AS fault,
    quiet_at AS ts, if(fault = healed_from, healed_at, NULL) AS ended_at, thread_id, rally_id, trace_ids[1] AS trace_id, replies, detached, error, evidence
FROM derived_rallies AS r FINAL
WHERE started_at < $UNTIL AND r.ended_at >= $SINCE AND $RALLIES AND fault != ''
