-- keep: traces
-- needs: touched_threads
-- One row per trace in a thread: its rally, and for each `started` how long the trace then stayed open.
WITH signals AS (
    SELECT
        thread_key, trace_id, min(entry_key) AS trace_key, min(chat_key) AS last_chat, argMin(ts, entry_key) AS first_at,
        arraySort(groupArray(entry_key)) AS keys,
        arraySort((_, key) -> key, groupArray(step), groupArray(entry_key)) AS steps
    FROM ordered_entries WHERE trace_id != ''
    GROUP BY thread_key, trace_id
),
queued AS (
    SELECT signals.*, if(burst = 0, last_chat, burst) AS first_chat, row_number() OVER (PARTITION BY first_chat ORDER BY trace_key) AS turn
    FROM signals LEFT JOIN openers ON last_chat = rally_key
)
SELECT
    thread_key, trace_id, trace_key, first_at,
    -- Each trace of a burst takes the chat after the previous trace's, but none that is still to come.
    toUInt64(turn + least(first_chat - 1, min(last_chat - turn) OVER (PARTITION BY first_chat ORDER BY trace_key ROWS UNBOUNDED PRECEDING))) AS rally_key,
    arrayFilter((_, step) -> step = 1, keys, steps) AS opened,
    arrayFilter((_, step) -> step = 1,
        arrayReverseFill(key -> key != 0xFFFFFFFFFFFFFFFF, arrayMap((key, depth) -> if(depth <= 0, key, 0xFFFFFFFFFFFFFFFF), keys, arrayCumSum(steps))),
        steps) AS closed
FROM queued
