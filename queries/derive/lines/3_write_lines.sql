-- replace: derived_lines
-- needs: nearby_lines
-- Links each line to a rally: by its trace, else by its thread, else by the time of its invocation.
WITH by_trace AS (
    SELECT trace_id, argMin(thread_id, precedence) AS found_thread, argMin(rally_id, precedence) AS found_rally
    FROM derived_traces FINAL
    WHERE trace_id IN (SELECT trace_id FROM nearby_lines)
    GROUP BY trace_id
),
by_thread AS (
    SELECT thread_id, started_at, argMax(rally_id, position) AS found_rally
    FROM derived_courses FINAL
    WHERE thread_id IN (SELECT thread_id FROM nearby_lines)
    GROUP BY thread_id, started_at
),
-- A write's chat falls in a window of under 4 s, so in one of two 4 s cells.
writes AS (
    SELECT invocation_id, toUnixTimestamp64Milli(ts) - 250 AS earliest, earliest + 2250 + 999 * bitTest(flags, 3) AS latest, intDiv(earliest, 4000) + step AS cell
    FROM nearby_lines ARRAY JOIN [0, 1] AS step
    WHERE posts_entry AND stands
),
chats AS (
    SELECT thread_id, entry_id, toUnixTimestamp64Milli(ts) AS at, intDiv(at, 4000) AS cell
    FROM stored_chats FINAL
    WHERE toStartOfHour(ts) IN (SELECT toStartOfHour(toDateTime(10 * (slot + step), 'UTC')) FROM touched_slots ARRAY JOIN [-1, 2] AS step)
),
candidates AS (
    SELECT invocation_id, thread_id, entry_id, count() OVER (PARTITION BY at, cityHash64(thread_id, entry_id)) AS rivals
    FROM writes JOIN chats USING (cell)
    WHERE at BETWEEN earliest AND latest
),
by_time AS (
    SELECT invocation_id, any(thread_id) AS found_thread, if(sum(rivals) = 1, any(entry_id), '') AS found_rally, arraySort(groupArray(entry_id)) AS chat_ids
    FROM candidates GROUP BY invocation_id
),
lines AS (
    -- An invocation starts before the chat that it writes.
    SELECT *, if(kind = 'invocation' OR (bitTest(flags, 2) AND notEmpty(invocation_id)), addSeconds(invoked_at, 3), ts) AS said_at,
        -- A table's row is seen whenever the table is read, not as part of a rally.
        if(source = 'postgres', '', thread_id) AS said_in
    FROM nearby_lines WHERE stands AND slot IN touched_slots
),
linked AS (
    SELECT
        ts, event_id, l.trace_id AS trace_id, slot, ordinal, detail, kind, message, bot, verdict, tools, rounds, calls,
        accepted_write, accepted_write AND empty(chat_ids) AS wrote_no_chat, if(link = 'none', chat_ids, []) AS candidate_ids,
        multiIf(by_trace.found_rally != '', 'trace', by_thread.found_rally != '', 'thread', by_time.found_rally != '', 'time', 'none') AS link,
        multiIf(link = 'trace', by_trace.found_thread, link = 'time', by_time.found_thread, l.thread_id) AS linked_thread,
        multiIf(link = 'trace', by_trace.found_rally, link = 'thread', by_thread.found_rally, by_time.found_rally) AS rally_id
    FROM lines AS l
    LEFT JOIN by_trace ON l.trace_id = by_trace.trace_id
    LEFT JOIN by_time ON l.invocation_id = by_time.invocation_id
    ASOF LEFT JOIN by_thread ON said_in = by_thread.thread_id AND said_at >= started_at
)
SELECT ts, event_id, linked_thread, rally_id, trace_id, link, slot, ordinal, kind, message, bot, verdict, tools, rounds, calls,
    candidate_ids, accepted_write, wrote_no_chat, detail
FROM linked;

SELECT * FROM derived_lines FINAL
WHERE toStartOfMinute(ts) IN (SELECT toStartOfMinute(ts) FROM nearby_lines) AND slot IN touched_slots
