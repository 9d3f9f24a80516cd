-- keep: touched_threads
-- needs: reached_threads
-- One row per thread with new entries, and the time from which to derive it again. The index takes one
-- bound on time for all threads, so one that resumes far back is read apart, and does not take the others with it.
WITH resting_points AS (
    SELECT thread_id, started_at FROM derived_courses FINAL
    WHERE self_contained AND thread_id IN (SELECT thread_id FROM reached_threads WHERE rested_at IS NULL)
)
-- Keys below are thread_key plus a count, so that all joins are on integers.
SELECT thread_id, row_number() OVER () * 0x100000000 AS thread_key, changed_since, ifNull(rested_at, started_at) AS resume_at, rested_at IS NULL AS far_back
FROM reached_threads AS t ASOF LEFT JOIN resting_points ON t.thread_id = resting_points.thread_id AND reach >= started_at
