-- keep: file_symptoms
-- needs: touched_runs
-- One row per sighting of a symptom in what a session viewed and wrote.
WITH
-- An era is the views up to and including the next edit.
eras AS (
    SELECT session_key, turn_id, ts, event_id, edit, path,
        countIf(edit != 'view') OVER (PARTITION BY session_key ORDER BY turn_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS era
    FROM run_steps WHERE (edit = 'view' AND NOT startsWith(output, 'Error')) OR (edit IN ('write', 'replace') AND worked)
),
view_loops AS (
    SELECT session_key, era, path, min(ts) AS since, count() AS views, arraySlice(arraySort(groupArray((turn_id, event_id))).2, 1, 10) AS viewed
    FROM eras WHERE edit = 'view' GROUP BY session_key, era, path HAVING views >= 3
),
writes AS (
    SELECT session_key, ts, turns, path, line_hashes, stdin_bytes = 0 AND NOT endsWith(command, path) AS content_in_command,
        lagInFrame(line_hashes) OVER previous AS earlier_lines, lagInFrame(event_id) OVER previous AS earlier_write
    FROM run_steps WHERE edit = 'write' AND worked
    WINDOW previous AS (PARTITION BY session_key, path ORDER BY turn_id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)
)
SELECT 'view_loop' AS symptom, 'sure' AS certainty, session_key, since AS ts, arrayPushBack(viewed, event_id) AS evidence,
    concat('viewed ', leftUTF8(view_loops.path, 60), ' ', views, ' times with no edit, then wrote ', leftUTF8(w.path, 60), '. A hint only: what it wrote may be invented') AS seen
FROM (SELECT session_key, era, event_id, path FROM eras WHERE edit = 'write') AS w JOIN view_loops USING (session_key, era)
UNION ALL
SELECT 'write_erased', 'likely', session_key, ts, arrayPushFront(turns, earlier_write),
    concat('wrote ', path, ' again, and kept ', length(arrayIntersect(earlier_lines, line_hashes)) AS kept, ' of its ', length(earlier_lines), ' lines')
FROM writes WHERE NOT content_in_command AND length(earlier_lines) >= 2 AND 2 * kept < length(earlier_lines)
UNION ALL
SELECT 'literal_newlines', 'possible', session_key, ts, turns, concat('wrote ', path, ' as one line, with \\n where line breaks may belong')
FROM run_steps WHERE edit = 'write' AND has_escaped_newline AND position(output, '(1 lines)') > 0
UNION ALL
SELECT 'shifted_columns', 'hint', session_key, ts, turns, concat('may have shifted columns in ', path, ', whose lines differ in their count of |')
FROM run_steps WHERE edit IN ('write', 'view') AND worked AND ragged_file AND NOT match(path, '\\.(ba|z)?sh$')
