-- keep: placed_entries
-- needs: touched_threads
-- Each touched entry with its rally, and the trace that it states or falls within.
WITH entries AS (
    SELECT e.*, era, opener_key != 0 AND entry_key >= opener_key AS has_opener
    FROM ordered_entries AS e LEFT JOIN openers ON chat_key = rally_key
),
-- A `started` claims the entries after it until its trace closes, an era ends or a chunk comes.
claims AS (
    SELECT start_key, era, chunks, opened_at, closed_at, trace_key, rally_key
    FROM (SELECT trace_key, rally_key, opened_at, closed_at FROM traces ARRAY JOIN opened AS opened_at, closed AS closed_at) AS c
    JOIN (SELECT entry_key, start_key, era, chunks FROM entries WHERE role = 'started') AS e ON opened_at = entry_key
    UNION ALL
    -- One with no trace claims nothing, and hides no earlier claim.
    SELECT start_key, era, chunks, entry_key, entry_key, 0, 0 FROM entries WHERE role = 'started' AND trace_id = ''
),
-- The claims that may still hold after each `started`. The frame keeps a trace that never closes from costing for ever.
stacks AS (
    SELECT start_key, era, chunks,
        groupArray(closed_at) OVER recent AS ends,
        arrayFilter((_, end) -> end > opened_at, groupArray(trace_key) OVER recent, ends) AS claiming_traces,
        arrayFilter((_, end) -> end > opened_at, groupArray(rally_key) OVER recent, ends) AS claiming_rallies,
        arrayFilter(end -> end > opened_at, ends) AS claim_ends
    FROM claims
    WINDOW recent AS (PARTITION BY intDiv(start_key, 0x100000000), era, chunks ORDER BY start_key ROWS 63 PRECEDING)
)
SELECT
    e.thread_key AS thread_key, entry_key, ts, event_id, role, step, agent_id, qualifier, estimated_usd, error,
    e.trace_id != '' AS states_trace,
    arrayLastIndex(end -> end > entry_key, if(e.era = s.era AND e.chunks = s.chunks, claim_ends, [])) AS claim,
    multiIf(states_trace, own.trace_key, role = 'chat', 0, claiming_traces[claim]) AS trace_key,
    multiIf(role = 'chat', chat_key, states_trace, own.rally_key, claim > 0, claiming_rallies[claim], has_opener, chat_key, 0) AS rally_key
FROM entries AS e
LEFT JOIN stacks AS s ON e.start_key = s.start_key
LEFT JOIN traces AS own ON e.thread_key = own.thread_key AND e.trace_id = own.trace_id
