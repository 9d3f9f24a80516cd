-- One row per symptom of a Tether session.
SELECT symptom, ts, ended_at, trace_id, summary, evidence
FROM derived_tether_symptoms FINAL
