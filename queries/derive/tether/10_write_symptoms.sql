-- replace: derived_tether_symptoms
-- needs: touched_runs
-- A session has each symptom once, as it was first seen. Only running out of steps can heal, by going on to complete.
WITH out_of_steps AS (
    SELECT 'out_of_steps' AS symptom, 'sure' AS certainty, session_key, stop.1 AS ts, [stop.5] AS evidence, concat('ran out of steps at step ', stop.4) AS seen
    FROM run_sessions ARRAY JOIN stops AS stop
    -- A pipeline's root repeats the result of its stage.
    WHERE state['pipeline'] = '' AND ((stop.2 = 'FAILED' AND match(stop.3, 'Max steps \\([0-9]+\\) reached')) OR (stop.2 = 'WAITING_INPUT' AND stop.6))
),
firsts AS (
    SELECT * FROM (
        SELECT * FROM file_symptoms UNION ALL SELECT * FROM call_symptoms UNION ALL SELECT * FROM gate_symptoms UNION ALL SELECT * FROM out_of_steps
    )
    -- Turns whose text has expired all look alike.
    WHERE session_key NOT IN (SELECT session_key FROM run_rows WHERE redacted)
    ORDER BY ts, seen LIMIT 1 BY session_key, symptom
)
SELECT concat('tether_', symptom), ts, session_key, trace_id, session_id,
    if(symptom = 'out_of_steps' AND state['status'] = 'COMPLETED', ended_at, NULL), certainty,
    leftUTF8(concat(initcap(certainty), ': ', session_id, ' ', seen), 300), evidence
FROM firsts JOIN run_sessions USING session_key;

SELECT * FROM derived_tether_symptoms FINAL WHERE trace_id IN touched_runs
