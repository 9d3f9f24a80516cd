-- keep: gate_symptoms
-- needs: touched_runs
-- One row per sighting of a symptom at a verification gate.
WITH
-- An attempt is the steps up to and including the next verdict.
attempts AS (
    SELECT session_key, attempt, argMax((ts, turns, event_type, gate_broken, failed_gate), turn_id) AS verdict,
        max(writes_so_far) AS writes, maxIf(turn_id, wrote) AS last_write, maxIf(turn_id, missed) AS last_miss,
        argMaxIf((stdin_bytes, path, event_id), (stdin_bytes, turn_id), wrote AND edit = 'write') AS longest
    FROM (
        SELECT session_key, turn_id, ts, event_id, turns, event_type, gate_broken, failed_gate, stdin_bytes, path, edit,
            edit IN ('write', 'replace') AND worked AS wrote, refused OR event_type = 'completed' AS judged, has(phrases, 'not found') AND NOT judged AND edit != 'write' AND NOT (edit = 'view' AND worked) AS missed,
            countIf(judged) OVER so_far - judged AS attempt, countIf(wrote) OVER so_far AS writes_so_far
        FROM run_steps WHERE wrote OR judged OR missed
        WINDOW so_far AS (PARTITION BY session_key ORDER BY turn_id ROWS UNBOUNDED PRECEDING)
    )
    GROUP BY session_key, attempt
),
streaks AS (
    SELECT session_key, verdict, groupArray(verdict) OVER (PARTITION BY session_key ORDER BY attempt ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS last_three FROM attempts
)
SELECT 'long_write' AS symptom, 'hint' AS certainty, session_key, verdict.1 AS ts, arrayPushFront(verdict.2, longest.3) AS evidence,
    concat('may have left out a section: it wrote ', longest.1, ' bytes to ', longest.2, ' in one go, and then a gate failed') AS seen
FROM attempts WHERE verdict.3 = 'gate_fail' AND NOT verdict.4 AND longest.1 >= 3000
UNION ALL
SELECT 'hollow_pass', 'hint', session_key, verdict.1, verdict.2,
    concat('may have left work undone: its gates passed ', if(writes = 0, 'though it edited no file', 'right after something was not found'))
FROM attempts WHERE verdict.3 = 'completed' AND (writes = 0 OR last_miss > last_write) AND session_key IN (SELECT session_key FROM run_sessions WHERE notEmpty(gates))
UNION ALL
SELECT 'gate_blocked', 'sure', session_key, ts, turns, concat('had a gate blocked by the sandbox, which saw an absolute path in it: ', failed_gate)
FROM run_steps WHERE refused AND hasAll(phrases, ['Sandbox violation: absolute path', 'is outside workspace'])
UNION ALL
-- From 0.2.3 the first such failure is a gate_error, and ends the session.
SELECT 'gate_broken', 'sure', session_key, verdict.1, if(verdict.3 = 'gate_error', verdict.2, arrayFlatten(last_three.2)),
    concat(if(verdict.3 = 'gate_error', 'was ended by', 'failed three times at'), ' a gate that could not run: ', verdict.5)
FROM streaks WHERE verdict.4 AND (verdict.3 = 'gate_error' OR arraySum(last_three.4) = 3)
