-- The threads table said running 90 s or more after the stream's last rally had finished.
-- severity: warning
-- advice: The status update was lost. `arbe thread diagnose`, or any read of the thread through arbe's API, repairs it.
SELECT if(is_first, rests_at, greatest(rests_at, since)) AS ts, if(is_last, until, least(until, rests_until)) AS ended_at,
    thread_id, rally_id, arrayPushBack(evidence, event_id) AS evidence,
    'The thread is still marked running, although its stream has ended' AS summary
FROM table_states JOIN rally_rests USING (thread_id)
WHERE table_name = 'threads' AND field = 'status' AND value = 'running'
    AND (since <= rests_until OR is_last) AND ts <= subtractSeconds(rests_until, 90) AND addSeconds(ts, 90) <= seen_until
