-- keep: latest_courses
-- needs: touched_rallies
-- The last version of each touched rally's course, also where that retires it, which FINAL would hide.
-- A pair is slow to look up in the index and to test, so the thread goes first.
SELECT * FROM derived_courses PREWHERE thread_id IN (SELECT thread_id FROM touched_rallies) AND identity((thread_id, rally_id) IN touched_rallies)
ORDER BY version DESC LIMIT 1 BY thread_id, started_at, rally_id
