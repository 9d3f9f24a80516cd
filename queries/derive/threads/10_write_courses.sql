-- replace: derived_courses
-- needs: touched_threads
SELECT * FROM courses;

SELECT c.* FROM derived_courses AS c FINAL
JOIN touched_threads AS t ON c.thread_id = t.thread_id
WHERE c.thread_id IN (SELECT thread_id FROM touched_threads) AND started_at >= resume_at
    AND (started_at >= (SELECT minIf(resume_at, NOT far_back) FROM touched_threads) OR c.thread_id IN (SELECT thread_id FROM touched_threads WHERE far_back))
