CREATE OR REPLACE VIEW tether_history (
    ts DateTime64(3, 'UTC') COMMENT 'When it stopped',
    trace_id String COMMENT 'The id of the root session',
    session_id String COMMENT 'The session''s id, which another store may also have',
    session_key String COMMENT 'The session''s id and a suffix that sets it apart from any other. Join on this',
    status String COMMENT 'WAITING_INPUT, COMPLETED or FAILED',
    step UInt32 COMMENT 'The step that it had reached',
    result String COMMENT 'The start of its result at the time'
) AS
SELECT stop.ts AS ts, trace_id, session_id, session_key, stop.status AS status, stop.step AS step, stop.result AS result
FROM derived_tether_sessions FINAL ARRAY JOIN stops AS stop
COMMENT 'One row per time that a Tether session was seen stopped. Tether itself keeps only the last'
