-- A tool failed on an unexpected keyword argument.
-- severity: error
-- advice: Upgrade Tether: 0.1.2 fixed arguments of several words.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_multiword_argument'
