-- keep: reached_threads
-- needs: arrivals
-- How far back each thread's new entries reach, and the last resting point before that, if it is recent.
-- A late signal reaches back to where its trace began.
WITH resumed_traces AS (
    SELECT thread_id, toNullable(min(first_at)) AS since FROM derived_traces WHERE trace_id IN (SELECT arrayJoin(trace_ids) FROM arrivals) GROUP BY thread_id
),
reaches AS (
    SELECT thread_id, changed_since, least(subtractMilliseconds(changed_since, 1), ifNull(since, changed_since)) AS reach
    FROM arrivals LEFT JOIN resumed_traces USING (thread_id)
),
resting_points AS (
    SELECT thread_id, started_at, toNullable(started_at) AS rested_at FROM derived_courses FINAL
    WHERE self_contained AND thread_id IN (SELECT thread_id FROM arrivals) AND started_at >= (SELECT subtractMinutes(min(changed_since), 10) FROM arrivals)
)
SELECT thread_id, changed_since, reach, rested_at
FROM reaches ASOF LEFT JOIN resting_points ON reaches.thread_id = resting_points.thread_id AND reach >= started_at
