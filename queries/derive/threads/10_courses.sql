-- keep: courses
-- needs: touched_threads
-- One row per rally: its reading, its traces, and how it sits among its neighbours.
WITH rally_traces AS (
    SELECT rally_key, arraySort((_, key) -> key, groupArray(trace_id), groupArray(trace_key)) AS trace_ids FROM traces GROUP BY rally_key
),
healings AS (
    SELECT rally_key, outcome AS healed_from, toNullable(last_at) AS paused_at, resumed_at AS healed_at
    FROM readings WHERE outcome IN ('lost_terminal', 'stalled') AND resumed_at >= due_at
        AND rally_key IN (SELECT rally_key FROM readings WHERE resumed_at IS NULL AND outcome NOT IN ('failed', 'lost_terminal', 'stalled'))
),
neighbours AS (
    SELECT
        rally_key, thread_key, started_at, rally_id,
        row_number() OVER (PARTITION BY thread_key, started_at ORDER BY rally_key) AS position,
        max(last_key) OVER (by_thread ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) > opener_key AS starts_inside,
        starts_inside OR lead(opener_key, 1, last_key) OVER by_thread < last_key AS overlapped,
        min(earliest_at) OVER (PARTITION BY thread_key ORDER BY rally_key DESC ROWS UNBOUNDED PRECEDING) >= started_at
            AND starts_clear AND NOT starts_inside AND NOT opened_under_claim AS self_contained
    FROM openers JOIN readings USING (rally_key)
    WHERE resumed_at IS NULL
    WINDOW by_thread AS (PARTITION BY thread_key ORDER BY rally_key)
)
SELECT
    thread_id, started_at, rally_id, position, last_at AS ended_at, outcome, due_at,
    replies, tool_calls, tool_errors, arrayFilter(author -> author != '', authors) AS bots, trace_ids, estimated_usd,
    overlapped, detached, orphaned, skips, error, first_reply_at, healed_from, paused_at, healed_at,
    arrayDistinct(arrayFilter(id -> notEmpty(id), telling_events)) AS evidence, self_contained
FROM readings
JOIN neighbours USING (rally_key)
JOIN touched_threads USING (thread_key)
LEFT JOIN rally_traces USING (rally_key)
LEFT JOIN healings USING (rally_key)
WHERE resumed_at IS NULL
