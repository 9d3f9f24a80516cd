-- replace: derived_traces
-- needs: touched_threads
WITH answers AS (
    SELECT trace_key, count() AS replies, argMax(event_id, entry_key) AS last_reply FROM placed_entries WHERE role = 'reply' GROUP BY trace_key
)
SELECT trace_id, thread_id, first_at, rally_id, replies, last_reply
FROM traces
JOIN touched_threads AS t ON traces.thread_key = t.thread_key
JOIN openers AS o ON traces.rally_key = o.rally_key
LEFT JOIN answers ON traces.trace_key = answers.trace_key;

-- A pair is slow to look up in the index, so the trace goes first.
SELECT * FROM derived_traces FINAL
PREWHERE trace_id IN (SELECT trace_id FROM traces)
WHERE identity((trace_id, thread_id) IN (SELECT trace_id, thread_id FROM traces JOIN touched_threads USING (thread_key)))
