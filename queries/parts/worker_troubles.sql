-- One row per exception, warning or error line, and invocation that did not end well, placed in its rally.
SELECT ts, n.kind AS line_kind, l.thread_id AS thread_id, rally_id, trace_id, n.message AS message, attrs, [event_id] AS evidence
FROM derived_lines AS l FINAL
JOIN (SELECT ts, event_id, kind, message, attrs FROM stored_notable FINAL WHERE source = 'wrangler') AS n USING (ts, event_id)
WHERE identity((ts, event_id) NOT IN (SELECT ts, event_id FROM derived_repeats))
