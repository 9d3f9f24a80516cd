-- A thread's environment differed from that of the sandbox that it points to.
-- severity: error
-- advice: Commands reach the old sandbox. Clear threads.sandbox_id for this thread.
-- needs: sandboxes
WITH changed_sandboxes AS (
    SELECT attrs['id'] FROM stored_notable WHERE source = 'postgres' AND kind = 'sandboxes' AND ts >= $EARLIEST AND ts < $UNTIL
),
table_rows AS (
    SELECT * FROM stored_notable FINAL
    PREWHERE kind = 'sandboxes' OR thread_id IN (
        SELECT thread_id FROM stored_notable
        WHERE source = 'postgres' AND kind = 'threads' AND $THREADS AND ts < $UNTIL AND attrs['sandbox_id'] != '' AND (ts >= $EARLIEST OR attrs['sandbox_id'] IN changed_sandboxes))
    WHERE source = 'postgres' AND kind IN ('threads', 'sandboxes')
),
sandboxes AS (
    WITH splitByChar(' ', value) AS ids, CAST((id, ids[1], since, until, event_id),
        'Tuple(id String, environment String, since DateTime64(3, \'UTC\'), until Nullable(DateTime64(3, \'UTC\')), event_id UUID)') AS place
    SELECT groupArrayIf(place, table_name = 'threads') AS pointers, groupArrayIf(place, table_name = 'sandboxes') AS places
    FROM ($table_states) WHERE field = 'placement' AND ids[1] != ''
    GROUP BY if(table_name = 'threads', ids[2], id)
)
SELECT greatest(t.since, s.since) AS ts, least(t.until, s.until) AS ended_at, t.id AS thread_id, [t.event_id, s.event_id] AS evidence,
    concat('The thread is in environment ', t.environment, ', but its sandbox ', s.id, ' is in ', s.environment) AS summary
FROM sandboxes ARRAY JOIN places AS s ARRAY JOIN pointers AS t
WHERE t.environment != s.environment AND ifNull(ts < ended_at, true)
