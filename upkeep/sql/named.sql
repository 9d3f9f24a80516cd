-- The threads, traces and table rows that each event states or was linked to.
SELECT ts, event_id, [thread_id, trace_id] AS names FROM stored_events
UNION ALL
SELECT ts, event_id, [thread_id, trace_id] FROM derived_lines
UNION ALL
SELECT ts, event_id, [attrs['id']] FROM stored_notable WHERE source = 'postgres'
