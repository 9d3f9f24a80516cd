-- Several steps took many tokens, and did nothing.
-- severity: warning
-- advice: If the model thinks before it answers, try one that does not. Tether records its reasoning from 0.3.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_thinking_loop'
