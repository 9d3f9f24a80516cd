-- title: The slowest routes
-- description: Wall time by route, which includes waitUntil. Wrangler's pretty output has no timings, and is left out.
-- param: limit = 20 -- most rows
WITH requests AS (
    SELECT attrs['method'] AS method, replaceRegexpAll(attrs['path'], '/(REDACTED|[0-9]+|[0-9a-fA-F-]{32,})\\b', '/*') AS route,
        toFloat64OrZero(attrs['wall_ms']) AS wall_ms, toFloat64OrNull(attrs['cpu_ms']) AS cpu_ms
    FROM events
    WHERE kind = 'invocation' AND attrs['path'] != '' AND attrs['wall_ms'] != '' AND ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
)
SELECT method, route, count() AS calls, round(quantileExactInclusive(0.5)(wall_ms)) AS p50_ms, round(quantileExactInclusive(0.95)(wall_ms)) AS p95_ms,
    max(wall_ms) AS max_ms, max(cpu_ms) AS max_cpu_ms
FROM requests
GROUP BY method, route
ORDER BY p95_ms DESC, route
LIMIT {limit:UInt32}
