-- The ids that start with a prefix. An exact match sorts first.
SELECT DISTINCT id FROM (
    SELECT toString(thread_id) AS id FROM stored_entries WHERE startsWith(thread_id, {prefix:String})
    UNION ALL
    SELECT id FROM stored_rows WHERE kind = 'threads' AND startsWith(id, {prefix:String})
) ORDER BY id LIMIT 6
