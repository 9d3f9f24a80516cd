-- title: Where Tether pipelines stop
-- description: For each stage, how many runs reached it and how many stopped there, with the latest that did.
WITH status IN ('FAILED', 'WAITING_INPUT') AS stopped_here
SELECT
    pipeline, stage, count() AS reached, countIf(stopped_here) AS stopped,
    argMaxIf(trace_id, started_at, stopped_here) AS trace_id, argMaxIf(leftUTF8(result, 120), started_at, stopped_here) AS last_result
FROM tether_stages
WHERE started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
GROUP BY pipeline, stage
ORDER BY pipeline, min(stage_number), stage
