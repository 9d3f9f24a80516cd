-- A Tether session viewed one file again and again, and then wrote.
-- severity: warning
-- advice: Old observations fold away, so the model may write from memory. Check what it wrote, and give it one compact view just before the write.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_view_loop'
