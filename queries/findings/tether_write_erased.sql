-- A second write of a file kept under half of the first.
-- severity: warning
-- advice: `edit write` replaces the whole file. If the model meant to add to it, have it use `edit replace --lines`.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_write_erased'
