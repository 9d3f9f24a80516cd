-- The threads table said running 90 s or more after the stream's last rally had finished.
-- severity: warning
-- advice: The status update was lost. `arbe thread diagnose`, or any read of the thread through arbe's API, repairs it.
SELECT stuck_at AS ts, if(is_last, until, least(until, rests_until)) AS ended_at, 'The thread is still marked running, although its stream has ended' AS summary
FROM ($waits) WHERE value = 'running' AND (since <= rests_until OR is_last)
    AND addSeconds(if(is_first, rests_at, greatest(rests_at, since)) AS stuck_at, 90) <= least(rests_until, seen_until)
