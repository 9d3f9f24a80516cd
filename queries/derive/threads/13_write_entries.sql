-- append: derived_entries
-- needs: touched_threads
-- after: lines/2_nearby_lines
-- An entry's place depends only on what came before it, so earlier ones stand. The minute allows for clocks that disagree.
SELECT
    ts, event_id, thread_id, rally_id, trace_id,
    multiIf(rally_id = '', 'none', states_trace, 'trace', 'position') AS link,
    toUInt32(entry_key - p.thread_key) AS position, {round:UInt64}
FROM placed_entries AS p
JOIN touched_threads AS t ON p.thread_key = t.thread_key
LEFT JOIN openers AS o ON p.rally_key = o.rally_key
LEFT JOIN traces ON p.trace_key = traces.trace_key
WHERE ts >= subtractMinutes(changed_since, 1)
