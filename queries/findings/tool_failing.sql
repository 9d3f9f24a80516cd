-- A tool failed three times in a row in one thread. It ends with that tool's next success there.
-- severity: warning
-- advice: Read the errors in `rallylog rally`. If they come from a sandbox, check that the thread points to a live one.
WITH suspects AS (
    SELECT thread_id FROM derived_courses
    WHERE thread_id IN (SELECT thread_id FROM stored_tool_results WHERE failed AND ts >= $EARLIEST AND ts < $UNTIL AND $THREADS)
    GROUP BY thread_id HAVING sum(tool_errors) >= 3
),
numbered AS (
    SELECT *, countIf(NOT failed) OVER (PARTITION BY thread_id, tool ORDER BY ts, position ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS streak
    FROM tool_results WHERE thread_id IN suspects
),
streaks AS (
    SELECT thread_id, tool, min(ts) AS since, minIfOrNull(ts, NOT failed) AS ended_at, countIf(failed) AS failures,
        argMaxIf(error, ts, failed) AS last_error, groupArrayIf(20)(event_id, failed) AS evidence
    FROM numbered GROUP BY thread_id, tool, streak HAVING failures >= 3
)
SELECT since AS ts, s.ended_at AS ended_at, s.thread_id AS thread_id, rally_id, evidence,
    concat(tool, ' failed ', toString(failures), ' times in a row: ', last_error) AS summary
FROM streaks AS s
ASOF LEFT JOIN (SELECT thread_id, started_at, rally_id FROM derived_courses FINAL WHERE tool_errors > 0 AND thread_id IN suspects) AS c ON s.thread_id = c.thread_id AND since >= started_at
