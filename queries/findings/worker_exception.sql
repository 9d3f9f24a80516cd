-- The worker threw. Wrangler's pretty output tells only that an invocation did.
-- severity: error
-- advice: The stack is in the evidence's `raw`. `rallylog query worker_errors` shows how often it happens, and since when.
SELECT concat('The worker threw ', if(line_kind = 'exception', '', 'in '), message) AS summary
FROM ($worker_troubles) WHERE line_kind = 'exception' OR (line_kind = 'invocation' AND attrs['outcome'] = 'exception' AND attrs['wall_ms'] = '' AND attrs['ray'] = '')
