-- Cloudflare cancelled the work that an invocation had left to waitUntil.
-- severity: error
-- advice: Work after the response gets about 30 s. Whatever was left, such as a reply, its terminal signal or its charge, was dropped. Shorten the rally, or move it to a queue or workflow.
SELECT 'Cloudflare cut short the worker''s waitUntil' AS summary
FROM ($worker_troubles) WHERE match(message, '(?i)waitUntil.*(did not complete|cancell?ed)')
