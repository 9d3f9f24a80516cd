CREATE OR REPLACE VIEW rally_rests (
    thread_id String COMMENT 'The thread',
    rally_id String COMMENT 'The rally that came to rest',
    outcome LowCardinality(String) COMMENT 'Its outcome',
    detached Bool COMMENT 'As in rallies',
    rests_at DateTime64(3, 'UTC') COMMENT 'Its last activity',
    rests_until DateTime64(3, 'UTC') COMMENT 'The start of the next rally, else the last moment at which the thread is known to be complete',
    is_last Bool COMMENT 'No rally follows it',
    evidence Array(UUID) COMMENT 'As in rallies'
) AS
WITH watched AS (
    SELECT DISTINCT thread_id FROM stored_notable
    WHERE source = 'postgres' AND ((kind = 'threads' AND attrs['status'] = 'running') OR (kind = 'workflow_runs' AND attrs['state'] = 'sleeping'))
),
courses AS (
    SELECT *, lead(toNullable(started_at)) OVER (PARTITION BY thread_id ORDER BY started_at, position) AS next_at
    FROM derived_courses FINAL WHERE thread_id IN watched
),
completeness AS (
    SELECT thread_id, max(until) AS complete_at, max(how = 'live') AS followed FROM stored_spans
    WHERE source = 'stream' AND NOT gap AND thread_id IN watched GROUP BY thread_id
)
SELECT thread_id, rally_id, outcome, detached, ended_at AS rests_at,
    -- A collector stops reporting on a thread that has been quiet for minutes, and would report any change.
    ifNull(next_at, if(followed AND complete_at > addSeconds(ended_at, 90), toDateTime64('2100-01-01', 3, 'UTC'), complete_at)) AS rests_until,
    toBool(next_at IS NULL) AS is_last, evidence
FROM courses JOIN completeness USING (thread_id)
WHERE outcome != 'stalled'
COMMENT 'One row per finished rally, in the threads that were ever seen running or with a sleeping workflow run'
