CREATE OR REPLACE VIEW tether_gate_verdicts (
    ts DateTime64(3, 'UTC') COMMENT 'When the model called done',
    trace_id String COMMENT 'The id of the root session',
    session_id String COMMENT 'The session''s id, which another store may also have',
    session_key String COMMENT 'The session''s id and a suffix that sets it apart from any other. Join on this',
    step UInt32 COMMENT 'The step in which it did',
    gate String COMMENT 'The gate''s command',
    verdict String COMMENT 'pass, fail, or error if Tether found that the gate could not run',
    exit_code Nullable(Int32) COMMENT 'That of a gate that did not pass',
    output String COMMENT 'The start of what such a gate printed'
) AS
WITH failures AS (
    SELECT ts, trace_id, session_id, session_key, step, failed_gate AS gate, if(event_type = 'gate_fail', 'fail', 'error') AS verdict, exit_code, output
    FROM derived_tether_steps FINAL WHERE event_type IN ('gate_fail', 'gate_error')
),
-- A pass leaves only a completed step, which vouches for every gate of its session.
passes AS (
    SELECT ts, trace_id, session_id, session_key, step, arrayJoin(gates), 'pass', NULL, ''
    FROM (SELECT * FROM derived_tether_steps FINAL WHERE event_type = 'completed') AS completed
    JOIN (SELECT session_key, gates FROM derived_tether_sessions FINAL WHERE notEmpty(gates)) AS gated USING session_key
)
SELECT * FROM failures UNION ALL SELECT * FROM passes
COMMENT 'One row per verdict of a Tether verification gate. arbe''s ambient gate is in gate_verdicts'
