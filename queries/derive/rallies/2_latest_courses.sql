-- keep: latest_courses
-- after: threads/11_write_courses
-- The last version of each changed course and each affected rally's, also where that retires it, which FINAL would hide.
SELECT * EXCEPT version FROM (
    SELECT *, version FROM derived_courses WHERE round > {settled:UInt64}
    UNION ALL
    -- A pair is slow to look up in the index and to test, so the thread goes first.
    SELECT *, version FROM derived_courses PREWHERE thread_id IN (SELECT thread_id FROM affected_rallies) AND identity((thread_id, rally_id) IN affected_rallies)
)
ORDER BY version DESC LIMIT 1 BY thread_id, started_at, rally_id
