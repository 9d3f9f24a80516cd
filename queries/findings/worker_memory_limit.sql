-- An invocation ran out of memory.
-- severity: error
-- advice: Cloudflare ended the invocation, and any dispatch in it. Look for a large tool result or thread that is held in memory whole.
SELECT ts, thread_id, rally_id, trace_id, [event_id] AS evidence,
    concat('The worker exceeded its memory limit: ', message) AS summary
FROM worker_troubles WHERE kind = 'invocation' AND attrs['outcome'] = 'exceededMemory'
