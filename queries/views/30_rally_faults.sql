CREATE OR REPLACE VIEW rally_faults (
    fault String COMMENT 'The kind of finding that it gets',
    ts DateTime64(3, 'UTC') COMMENT 'Its last activity before the fault',
    healed_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When it went on after all',
    thread_id String COMMENT 'Its thread',
    rally_id String COMMENT 'The rally',
    trace_id String COMMENT 'Its first trace, or empty',
    replies UInt32 COMMENT 'As in rallies',
    detached Bool COMMENT 'As in rallies',
    error String COMMENT 'As in rallies',
    evidence Array(UUID) COMMENT 'As in rallies'
) AS
WITH faults AS (
    SELECT
        *,
        quiet_at,
        multiIf(
            orphaned, 'run_orphaned',
            outcome = 'failed', 'dispatch_failed',
            outcome IN ('lost_terminal', 'stalled'), toString(outcome),
            has(skips, 'no_api_key'), 'no_api_key',
            outcome = 'debounced' AND author_id != '' AND author_id NOT IN (SELECT agent_id FROM agents WHERE is_bot), 'debounced_human',
            toString(healed_from)
        ) AS fault
    FROM derived_rallies FINAL
)
SELECT fault, quiet_at AS ts, if(fault = healed_from, faults.healed_at, NULL) AS healed_at,
    thread_id, rally_id, trace_ids[1] AS trace_id, replies, detached, error, evidence
FROM faults WHERE fault != ''
COMMENT 'One row per rally that went wrong, with the one fault that findings name for it'
