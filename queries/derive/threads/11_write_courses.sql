-- replace: derived_courses
-- needs: touched_threads
SELECT * FROM courses;

WITH stored AS (
    SELECT * FROM derived_courses FINAL
    WHERE thread_id IN (SELECT thread_id FROM touched_threads WHERE NOT far_back) AND started_at >= (SELECT minIf(resume_at, NOT far_back) FROM touched_threads)
    UNION ALL
    SELECT * FROM derived_courses FINAL WHERE thread_id IN (SELECT thread_id FROM touched_threads WHERE far_back)
)
SELECT c.* FROM stored AS c JOIN touched_threads AS t ON c.thread_id = t.thread_id WHERE started_at >= resume_at
