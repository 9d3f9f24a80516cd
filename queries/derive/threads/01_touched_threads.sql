-- keep: touched_threads
-- One row per thread with new entries, and the time from which to derive it again.
WITH arrivals AS (
    SELECT toString(thread_id) AS thread_id, min(ts) AS changed_since
    FROM stored_entries WHERE round > {settled:UInt64}
    GROUP BY stored_entries.thread_id
),
-- A late signal reaches back to where its trace began.
resumed_traces AS (
    SELECT thread_id, toNullable(min(first_at)) AS since
    FROM derived_traces
    WHERE trace_id IN (SELECT trace_id FROM stored_entries WHERE round > {settled:UInt64} AND trace_id != '')
    GROUP BY thread_id
),
reaches AS (
    SELECT thread_id, changed_since, least(subtractMilliseconds(changed_since, 1), ifNull(since, changed_since)) AS reach
    FROM arrivals LEFT JOIN resumed_traces USING (thread_id)
),
resting_points AS (
    SELECT thread_id, started_at FROM derived_courses FINAL
    WHERE self_contained AND thread_id IN (SELECT thread_id FROM arrivals)
)
-- Keys below are thread_key plus a count, so that all joins are on integers.
SELECT thread_id, row_number() OVER () * 0x100000000 AS thread_key, changed_since, started_at AS resume_at,
    resume_at < subtractMinutes(min(changed_since) OVER (), 10) AS far_back
FROM reaches ASOF LEFT JOIN resting_points ON reaches.thread_id = resting_points.thread_id AND reach >= started_at
