-- The gates passed, though nothing was written or something was not found.
-- severity: info
-- advice: Check that the work is there. If it is not, make the gate fail closed, so that a missing file fails it.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_hollow_pass'
