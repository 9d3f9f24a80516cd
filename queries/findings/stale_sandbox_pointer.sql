-- A thread's environment differed from that of the sandbox that it points to.
-- severity: error
-- advice: Commands reach the old sandbox. Clear threads.sandbox_id for this thread.
WITH places AS (
    SELECT *, splitByChar(' ', value)[1] AS environment, splitByChar(' ', value)[2] AS sandbox FROM table_states WHERE field = 'placement'
)
SELECT greatest(t.since, s.since) AS ts, least(t.until, s.until) AS ended_at, t.id AS thread_id, [t.event_id, s.event_id] AS evidence,
    concat('The thread is in environment ', t.environment, ', but its sandbox ', s.id, ' is in ', s.environment) AS summary
FROM (SELECT * FROM places WHERE table_name = 'threads') AS t
JOIN (SELECT * FROM places WHERE table_name = 'sandboxes') AS s ON t.sandbox = s.id
WHERE t.environment != s.environment AND t.environment != '' AND s.environment != '' AND ifNull(ts < ended_at, true)
