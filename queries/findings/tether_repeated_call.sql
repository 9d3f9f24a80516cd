-- A Tether session repeated a call that got it nowhere.
-- severity: warning
-- advice: If the tool rejected the call, have its answer name the valid options.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_repeated_call'
