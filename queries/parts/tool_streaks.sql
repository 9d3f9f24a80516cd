-- One row per run of failures of one tool in one thread, by the rows in some_results, which its reader defines.
SELECT thread_id, tool, min(ts) AS since, minIfOrNull(ts, NOT failed) AS ended_at, countIf(failed) AS failures,
    argMaxIf(error, ts, failed) AS last_error, groupArrayIf(20)(event_id, failed) AS evidence
FROM (
    SELECT *, countIf(NOT failed) OVER (PARTITION BY thread_id, tool ORDER BY ts, position ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS streak
    FROM some_results
)
GROUP BY thread_id, tool, streak HAVING failures > 0
