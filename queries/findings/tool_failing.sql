-- A tool failed three times in a row in one thread. It ends with that tool's next success there.
-- severity: warning
-- advice: Read the errors in `rallylog rally`. If they come from a sandbox, check that the thread points to a live one.
WITH (SELECT groupArray(thread_id) FROM ($failing_threads)) AS suspects,
some_results AS (SELECT * FROM tool_results WHERE thread_id IN (SELECT arrayJoin(suspects)))
SELECT since AS ts, s.ended_at AS ended_at, s.thread_id AS thread_id, rally_id, evidence,
    concat(tool, ' failed ', toString(failures), ' times in a row: ', last_error) AS summary
FROM ($tool_streaks) AS s
ASOF LEFT JOIN (SELECT thread_id, started_at, rally_id FROM derived_courses FINAL WHERE tool_errors > 0 AND thread_id IN (SELECT arrayJoin(suspects))) AS c
    ON s.thread_id = c.thread_id AND since >= started_at
WHERE failures >= 3
