-- An invocation ran out of memory.
-- severity: error
-- advice: Cloudflare ended the invocation, and any dispatch in it. Look for a large tool result or thread that is held in memory whole.
SELECT concat('The worker exceeded its memory limit: ', message) AS summary
FROM ($worker_troubles) WHERE line_kind = 'invocation' AND attrs['outcome'] = 'exceededMemory'
