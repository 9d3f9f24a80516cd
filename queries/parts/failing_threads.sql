-- The threads in which a tool may have begun to fail in the period, as far as the period itself tells.
WITH some_results AS (SELECT * FROM tool_results WHERE ts >= $EARLIEST AND ts < $UNTIL AND $THREADS)
SELECT thread_id FROM derived_courses
WHERE thread_id IN (SELECT thread_id FROM ($tool_streaks) WHERE failures >= 3 OR ended_at IS NULL)
GROUP BY thread_id HAVING sum(tool_errors) >= 3
