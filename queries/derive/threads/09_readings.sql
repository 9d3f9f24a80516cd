-- keep: readings
-- needs: touched_threads
-- What each rally's entries add up to, and the outcome that it comes to if no more arrive. A rally
-- that paused for long is also read as it stood then, which shows a fault that has since healed.
WITH long_pauses AS (
    SELECT rally_key, argMax(entry_key, pause) AS resumed_key, argMax(ts, pause) AS resumed_at
    FROM (
        SELECT rally_key, entry_key, ts, dateDiff('millisecond', lag(ts, 1, ts) OVER (PARTITION BY rally_key ORDER BY entry_key), ts) AS pause
        FROM placed_entries
        WHERE role != 'inactive' AND rally_key IN (SELECT rally_key FROM placed_entries GROUP BY rally_key HAVING max(ts) >= addSeconds(min(ts), 60))
    )
    WHERE pause >= 60000
    GROUP BY rally_key
),
entries AS (
    SELECT *, CAST(NULL, 'Nullable(DateTime64(3, \'UTC\'))') AS resumed_at FROM placed_entries
    UNION ALL
    SELECT placed_entries.*, resumed_at FROM placed_entries JOIN long_pauses USING (rally_key) WHERE entry_key < resumed_key
),
tallies AS (
    SELECT
        rally_key, resumed_at,
        maxIf(ts, role != 'inactive') AS last_at,
        min(ts) AS earliest_at,
        maxIf(entry_key, role != 'inactive') AS last_key,
        countIf(role = 'chat' AND claim > 0) > 0 AS opened_under_claim,
        countIf(role NOT IN ('chat', 'inactive')) AS activity,
        countIf(role = 'reply') AS replies,
        countIf(role = 'tool_result') AS tool_calls,
        countIf(role = 'tool_result' AND qualifier = 'true') AS tool_errors,
        countIf(role = 'failed') AS failures,
        countIf(role IN ('chunk', 'status', 'run_failed', 'run_orphaned')) > 0 AND countIf(states_trace) = 0 AS detached,
        arrayMax(sumMapIf([trace_key], [step], states_trace AND step != 0).2) > 0 AS has_open_trace,
        sum(entries.estimated_usd) AS estimated_usd,
        minIfOrNull(ts, role = 'reply') AS first_reply_at,
        maxIf(entry_key, role = 'reply') AS last_reply,
        maxIf(entry_key, role IN ('started', 'chunk', 'tool_use', 'tool_result')) AS last_work,
        maxIf(entry_key, role = 'broken_reply') > maxIf(entry_key, role IN ('reply', 'tool_use')) AS ended_broken,
        maxIf(entry_key, role = 'status' AND qualifier = 'completed') AS last_success,
        detached AND maxIf(entry_key, role = 'run_orphaned') > last_success AS orphaned,
        detached AND maxIf(entry_key, role = 'run_failed' OR (role = 'status' AND qualifier = 'failed')) > last_success AS run_failed,
        maxIf(entry_key, role = 'completed' OR (role = 'status' AND qualifier IN ('completed', 'cancelled', 'idle')))
            > maxIf(entry_key, role = 'status' AND qualifier = 'running') AS run_ended,
        arrayDistinct(arraySort((_, key) -> key, groupArrayIf(toString(agent_id), role = 'reply'), groupArrayIf(entry_key, role = 'reply'))) AS authors,
        arraySort((_, key) -> key, groupArrayIf(toString(qualifier), role = 'skipped'), groupArrayIf(entry_key, role = 'skipped')) AS skips,
        argMaxIf(entries.error, entry_key, entries.error != '' AND role != 'tool_result') AS error,
        [argMinIf(event_id, entry_key, role != 'inactive'),
            argMaxIf(event_id, entry_key, role IN ('failed', 'broken_reply', 'run_failed', 'run_orphaned') OR (role = 'skipped' AND qualifier != 'debounced')),
            argMaxIf(event_id, entry_key, role != 'inactive')] AS telling_events
    FROM entries
    GROUP BY rally_key, resumed_at
)
SELECT
    *,
    multiIf(
        failures > 0 OR ended_broken OR run_failed OR orphaned, 'failed',
        notEmpty(skips) AND replies = 0, if(skips[-1] = '', 'skipped', skips[-1]),
        has_open_trace AND last_reply > last_work, 'lost_terminal',
        has_open_trace OR activity = 0 OR (detached AND NOT run_ended), 'stalled',
        replies > 0, 'ok',
        'no_reply'
    ) AS outcome,
    multiIf(outcome = 'lost_terminal', addSeconds(last_at, 60), outcome = 'stalled', addSeconds(last_at, 90), toDateTime64(0, 3, 'UTC')) AS due_at
FROM tallies
