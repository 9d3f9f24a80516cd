-- A long write was followed by a failed gate.
-- severity: info
-- advice: If a section is missing: one long generation drops content, so have the model write a file per section.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_long_write'
