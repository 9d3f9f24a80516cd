-- keep: latest_courses
-- needs: touched_rallies
-- The last version of each touched rally's course, also where that retires it, which FINAL would hide.
SELECT * FROM derived_courses WHERE (thread_id, rally_id) IN touched_rallies
ORDER BY version DESC LIMIT 1 BY thread_id, started_at, rally_id
