-- keep: courses
-- needs: touched_threads
-- One row per rally: what its entries add up to, and the outcome that it comes to if no more arrive.
WITH tallies AS (
    SELECT
        rally_key,
        maxIf(ts, role != 'inactive') AS ended_at,
        min(ts) AS earliest_at,
        maxIf(entry_key, role != 'inactive') AS last_key,
        countIf(role = 'chat' AND claim > 0) > 0 AS opened_under_claim,
        countIf(role NOT IN ('chat', 'inactive')) AS activity,
        countIf(role = 'reply') AS replies,
        countIf(role = 'tool_result') AS tool_calls,
        countIf(role = 'tool_result' AND qualifier = 'true') AS tool_errors,
        countIf(role = 'failed') AS failures,
        countIf(role IN ('chunk', 'status', 'run_failed')) AS run_signs,
        sum(placed_entries.estimated_usd) AS estimated_usd,
        minIfOrNull(ts, role = 'reply') AS first_reply_at,
        maxIf(entry_key, role = 'reply') AS last_reply,
        maxIf(entry_key, role IN ('started', 'chunk', 'tool_use', 'tool_result')) AS last_work,
        maxIf(entry_key, role = 'broken_reply') > maxIf(entry_key, role IN ('reply', 'tool_use')) AS ended_broken,
        maxIf(entry_key, role = 'run_failed' OR (role = 'status' AND qualifier = 'failed'))
            > maxIf(entry_key, role = 'status' AND qualifier = 'completed') AS run_failed,
        maxIf(entry_key, role = 'completed' OR (role = 'status' AND qualifier IN ('completed', 'cancelled', 'idle')))
            > maxIf(entry_key, role = 'status' AND qualifier = 'running') AS run_ended,
        arrayDistinct(arraySort((_, key) -> key, groupArrayIf(toString(agent_id), role = 'reply'), groupArrayIf(entry_key, role = 'reply'))) AS authors,
        arraySort((_, key) -> key, groupArrayIf(toString(qualifier), role = 'skipped'), groupArrayIf(entry_key, role = 'skipped')) AS skips,
        argMaxIf(placed_entries.error, entry_key, placed_entries.error != '' AND role != 'tool_result') AS error
    FROM placed_entries
    GROUP BY rally_key
),
rally_traces AS (
    SELECT rally_key, max(is_open) AS has_open_trace, arraySort((_, key) -> key, groupArray(trace_id), groupArray(trace_key)) AS trace_ids
    FROM traces GROUP BY rally_key
),
judged AS (
    SELECT
        *,
        run_signs > 0 AND empty(trace_ids) AS detached,
        multiIf(
            failures > 0 OR ended_broken OR (detached AND run_failed), 'failed',
            notEmpty(skips) AND replies = 0, if(skips[-1] = '', 'skipped', skips[-1]),
            has_open_trace AND last_reply > last_work, 'lost_terminal',
            has_open_trace OR activity = 0 OR (detached AND NOT run_ended), 'stalled',
            replies > 0, 'ok',
            'no_reply'
        ) AS outcome
    FROM openers
    JOIN tallies USING (rally_key)
    LEFT JOIN rally_traces USING (rally_key)
),
neighboured AS (
    SELECT
        *,
        max(last_key) OVER (by_thread ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) > opener_key AS starts_inside,
        lead(opener_key, 1, last_key) OVER by_thread < last_key AS runs_into_next,
        min(earliest_at) OVER (PARTITION BY thread_key ORDER BY rally_key DESC ROWS UNBOUNDED PRECEDING) AS earliest_from_here,
        row_number() OVER (PARTITION BY thread_key, started_at ORDER BY rally_key) AS position
    FROM judged
    WINDOW by_thread AS (PARTITION BY thread_key ORDER BY rally_key)
)
SELECT
    thread_id, started_at, rally_id, position, greatest(ended_at, started_at) AS last_at, outcome,
    multiIf(outcome = 'lost_terminal', addSeconds(last_at, 60), outcome = 'stalled', addSeconds(last_at, 90), toDateTime64(0, 3, 'UTC')) AS due_at,
    replies, tool_calls, tool_errors, arrayFilter(author -> author != '', authors) AS bots, trace_ids, estimated_usd,
    starts_inside OR runs_into_next AS overlapped, detached, author_id, prompt, skips, error, first_reply_at,
    starts_clear AND NOT starts_inside AND NOT opened_under_claim AND earliest_from_here >= started_at AS self_contained
FROM neighboured JOIN touched_threads USING (thread_key)
