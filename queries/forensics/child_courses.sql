-- Of the threads that may be a rally's children, those that are certain or that began while it ran.
WITH courses AS (
    SELECT thread_id AS id, min(started_at) AS first_at, argMax(toString(outcome), started_at) AS last_outcome, any(thread_name) AS name
    FROM rallies WHERE thread_id IN {possible:Array(String)} GROUP BY thread_id
)
SELECT id, name, last_outcome FROM (SELECT arrayJoin({possible:Array(String)}) AS id) AS children LEFT JOIN courses USING (id)
WHERE has({certain:Array(String)}, id) OR first_at BETWEEN {since:DateTime64(3, 'UTC')} AND addSeconds({until:DateTime64(3, 'UTC')}, 90)
ORDER BY id
