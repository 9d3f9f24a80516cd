-- The worker threw. Wrangler's pretty output tells only that an invocation did.
-- severity: error
-- advice: The stack is in the evidence's `raw`. `rallylog query worker_errors` shows how often it happens, and since when.
SELECT ts, thread_id, rally_id, trace_id, [event_id] AS evidence,
    concat('The worker threw ', if(kind = 'exception', '', 'in '), message) AS summary
FROM worker_troubles WHERE kind = 'exception' OR (kind = 'invocation' AND attrs['outcome'] = 'exception' AND attrs['wall_ms'] = '' AND attrs['ray'] = '')
