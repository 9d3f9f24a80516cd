-- A Tether session called a tool that it does not have.
-- severity: warning
-- advice: List the tool under `tools:` in the skill.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_unknown_command'
