-- A gate line has no verdict that rallylog can read.
-- severity: warning
-- advice: Set gate_pattern, or the verdict's key and values, under [mapping] in rallylog.toml.
SELECT ts, thread_id, rally_id, trace_id, [event_id] AS evidence, concat('A gate line has no readable verdict: ', message) AS summary
FROM gate_verdicts WHERE verdict = 'unknown'
