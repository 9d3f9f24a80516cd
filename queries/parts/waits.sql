-- One row per stretch in which a thread was running, or a workflow run sleeping or pending, and per finished rally of its thread.
-- A pending run has one row, and no rally.
-- needs: states
WITH table_rows AS (
    SELECT * FROM stored_notable FINAL PREWHERE kind = 'workflow_runs' OR thread_id IN ($active_threads)
    WHERE source = 'postgres' AND kind IN ('threads', 'workflow_runs')
),
watched AS (
    SELECT thread_id FROM stored_notable PREWHERE thread_id IN ($active_threads)
    WHERE source = 'postgres' AND ((kind = 'threads' AND attrs['status'] = 'running') OR (kind = 'workflow_runs' AND attrs['state'] = 'sleeping'))
),
courses AS (
    SELECT thread_id, rally_id, outcome, detached, ended_at AS rests_at, evidence,
        lead(toNullable(started_at)) OVER (PARTITION BY thread_id ORDER BY started_at, position) AS next_at
    FROM derived_courses FINAL WHERE thread_id IN watched
),
completeness AS (
    SELECT thread_id, max(until) AS complete_at, max(how = 'live') AS followed FROM stored_spans
    WHERE source = 'stream' AND NOT gap AND thread_id IN watched GROUP BY thread_id
),
rests AS (
    SELECT thread_id AS resting_thread, true AS rested, rally_id, outcome, detached, rests_at, evidence AS rally_evidence, next_at IS NULL AS is_last,
        -- A collector stops reporting on a thread that has been quiet for minutes, and would report any change.
        ifNull(next_at, if(followed AND complete_at > addSeconds(rests_at, 90), toDateTime64('2100-01-01', 3, 'UTC'), complete_at)) AS rests_until
    FROM courses JOIN completeness USING (thread_id)
    WHERE outcome != 'stalled'
)
SELECT id, value, since, until, seen_until, is_first, thread_id, attrs, rally_id, outcome, detached, rests_at, rests_until, is_last,
    arrayPushBack(rally_evidence, event_id) AS evidence
FROM ($table_states) AS states LEFT JOIN rests ON if(value = 'pending', '', thread_id) = resting_thread
WHERE (field, value) IN (('status', 'running'), ('state', 'sleeping'), ('state', 'pending')) AND (rested OR value = 'pending')
