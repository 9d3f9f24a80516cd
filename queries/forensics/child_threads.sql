-- The threads that a rally's entries name, that share its traces, or that its thread fathered while it ran.
WITH children AS (
    SELECT arrayJoin({named:Array(String)}) AS id, true AS certain
    UNION ALL
    SELECT thread_id, true FROM derived_traces FINAL WHERE trace_id IN {traces:Array(String)}
    UNION ALL
    SELECT thread_id, false FROM threads WHERE parent_thread_id = {thread:String}
),
courses AS (
    SELECT thread_id AS id, min(started_at) AS first_at, argMax(toString(outcome), started_at) AS last_outcome, any(thread_name) AS name
    FROM rallies WHERE thread_id IN (SELECT id FROM children) GROUP BY thread_id
)
SELECT DISTINCT id, name, last_outcome FROM children LEFT JOIN courses USING (id)
WHERE id != {thread:String} AND (certain OR first_at BETWEEN {since:DateTime64(3, 'UTC')} AND addSeconds({until:DateTime64(3, 'UTC')}, 90))
ORDER BY id
