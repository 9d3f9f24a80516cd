-- An invocation ran out of CPU time.
-- severity: error
-- advice: Cloudflare ended the invocation, and any dispatch in it. Raise limits.cpu_ms, or move the work out of the request.
SELECT ts, thread_id, rally_id, trace_id, [event_id] AS evidence,
    concat('The worker exceeded its CPU limit: ', message) AS summary
FROM worker_troubles WHERE kind = 'invocation' AND attrs['outcome'] = 'exceededCpu'
