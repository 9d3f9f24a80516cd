-- A rally went 90 s with no activity and no ending.
-- severity: error
-- advice: Look for a worker exception, limit or cut waitUntil at that time, or for a detached run in its sandbox's logs. Then send the message again.
SELECT concat(
        multiIf(detached, 'The run went quiet with no ending', trace_id = '', 'No dispatch followed the chat', 'The dispatch went quiet with no ending'),
        if(ended_at IS NULL, '', concat(', and went on after ', formatReadableTimeDelta(dateDiff('second', ts, assumeNotNull(ended_at)))))) AS summary
FROM ($rally_faults) WHERE fault = 'stalled'
