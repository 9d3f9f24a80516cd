-- keep: gate_symptoms
-- needs: touched_runs
-- One row per sighting of a symptom at a verification gate.
WITH
-- An attempt is the steps up to and including the next verdict.
attempts AS (
    SELECT session_key, attempt, max(ts) AS judged_at, argMax(turns, turn_id) AS last_turns, argMax(event_type, turn_id) AS verdict,
        argMax(gate_broken, turn_id) AS broken, argMax(failed_gate, turn_id) AS gate,
        max(writes_so_far) AS writes, maxIf(turn_id, wrote) AS last_write, maxIf(turn_id, missed) AS last_miss,
        argMaxIf((stdin_bytes, path, event_id), (stdin_bytes, turn_id), wrote AND edit = 'write') AS longest
    FROM (
        SELECT session_key, turn_id, ts, event_id, turns, event_type, gate_broken, failed_gate, stdin_bytes, path, edit,
            edit IN ('write', 'replace') AND worked AS wrote, refused OR event_type = 'completed' AS judged,
            has(phrases, 'not found') AND NOT judged AND NOT (edit != '' AND worked) AS missed,
            countIf(judged) OVER so_far - judged AS attempt, countIf(wrote) OVER so_far AS writes_so_far
        FROM run_steps WHERE wrote OR judged OR missed
        WINDOW so_far AS (PARTITION BY session_key ORDER BY turn_id ROWS UNBOUNDED PRECEDING)
    )
    GROUP BY session_key, attempt
),
streaks AS (
    SELECT *, countIf(broken) OVER last_three AS times_broken, groupArrayArray(last_turns) OVER last_three AS streak_turns
    FROM attempts WINDOW last_three AS (PARTITION BY session_key ORDER BY attempt ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)
)
SELECT 'long_write' AS symptom, 'hint' AS certainty, session_key, judged_at AS ts, arrayPushFront(last_turns, longest.3) AS evidence,
    concat('may have left out a section: it wrote ', longest.1, ' bytes to ', longest.2, ' in one go, and then a gate failed') AS seen
FROM attempts WHERE verdict = 'gate_fail' AND NOT broken AND longest.1 >= 3000
UNION ALL
SELECT 'hollow_pass', 'hint', session_key, judged_at, last_turns,
    concat('may have left work undone: its gates passed ', if(writes = 0, 'though it edited no file', 'right after something was not found'))
FROM attempts WHERE verdict = 'completed' AND (writes = 0 OR last_miss > last_write) AND session_key IN (SELECT session_key FROM run_sessions WHERE notEmpty(gates))
UNION ALL
SELECT 'gate_blocked', 'sure', session_key, ts, turns, concat('had a gate blocked by the sandbox, which saw an absolute path in it: ', failed_gate)
FROM run_steps WHERE refused AND hasAll(phrases, ['Sandbox violation: absolute path', 'is outside workspace'])
UNION ALL
-- From 0.2.3 the first such failure is a gate_error, and ends the session.
SELECT 'gate_broken', 'sure', session_key, judged_at, if(verdict = 'gate_error', last_turns, streak_turns),
    concat(if(verdict = 'gate_error', 'was ended by', 'failed three times at'), ' a gate that could not run: ', gate)
FROM streaks WHERE broken AND (verdict = 'gate_error' OR times_broken = 3)
