-- keep: linked_lines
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
-- Each write opens and closes a window for its chat. One sweep through time counts both, however busy it is.
moments AS (
    SELECT invocation_id, edge.1 AS at, edge.2 AS step, '' AS thread_id, '' AS entry_id
    FROM nearby_lines ARRAY JOIN [(subtractMilliseconds(ts, 250), 1), (addMilliseconds(ts, 2000 + 999 * bitTest(flags, 3)), -1)] AS edge
    WHERE posts_entry AND stands
    UNION ALL
    SELECT defaultValueOfTypeName('UUID'), ts, 0, thread_id, entry_id FROM stored_chats FINAL
    WHERE toStartOfMinute(ts) IN (SELECT toStartOfMinute(toDateTime(4 * (slot + step), 'UTC')) FROM touched_slots ARRAY JOIN [-1, 2] AS step)
),
swept AS (
    SELECT invocation_id, at, step, countIf(step = 0) OVER so_far AS chats, anyLastIf((thread_id, entry_id, open_writes), step = 0) OVER so_far AS last_chat
    FROM (SELECT *, sum(step) OVER (ORDER BY at, -step ROWS UNBOUNDED PRECEDING) AS open_writes FROM moments)
    WINDOW so_far AS (ORDER BY at, -step ROWS UNBOUNDED PRECEDING)
),
by_time AS (
    SELECT invocation_id, min(at) AS opens_at, max(at) AS closes_at, max(chats) - min(chats) AS chats_within, anyIf(last_chat, step = -1) AS chat,
        chat.1 AS found_thread, if(chats_within = 1 AND chat.3 = 1, chat.2, '') AS found_rally
    FROM swept WHERE step != 0 GROUP BY invocation_id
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
        accepted_write, accepted_write AND chats_within = 0 AS wrote_no_chat, link = 'none' AND chats_within > 0 AS contested, opens_at, closes_at,
        multiIf(by_trace.found_rally != '', 'trace', by_thread.found_rally != '', 'thread', by_time.found_rally != '', 'time', 'none') AS link,
        multiIf(link = 'trace', by_trace.found_thread, link = 'time', by_time.found_thread, l.thread_id) AS linked_thread,
        multiIf(link = 'trace', by_trace.found_rally, link = 'thread', by_thread.found_rally, by_time.found_rally) AS rally_id
    FROM lines AS l
    LEFT JOIN by_trace ON l.trace_id = by_trace.trace_id
    LEFT JOIN by_time ON l.invocation_id = by_time.invocation_id
    ASOF LEFT JOIN by_thread ON said_in = by_thread.thread_id AND said_at >= started_at
)
SELECT ts, event_id, linked_thread, rally_id, trace_id, link, slot, ordinal, kind, message, bot, verdict, tools, rounds, calls,
    if(contested, opens_at, NULL) AS chat_since, if(contested, closes_at, NULL) AS chat_until, accepted_write, wrote_no_chat, detail
FROM linked
