-- An invocation ran out of CPU time.
-- severity: error
-- advice: Cloudflare ended the invocation, and any dispatch in it. Raise limits.cpu_ms, or move the work out of the request.
SELECT concat('The worker exceeded its CPU limit: ', message) AS summary
FROM ($worker_troubles) WHERE line_kind = 'invocation' AND attrs['outcome'] = 'exceededCpu'
