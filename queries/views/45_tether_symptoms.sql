CREATE OR REPLACE VIEW tether_symptoms (
    ts DateTime64(3, 'UTC') COMMENT 'When the session first showed it',
    ended_at Nullable(DateTime64(3, 'UTC')) COMMENT 'As in findings',
    trace_id String COMMENT 'The id of the root session',
    session_id String COMMENT 'The session''s id, which another store may also have',
    session_key String COMMENT 'The session''s id and a suffix that sets it apart from any other. Join on this',
    kind LowCardinality(String) COMMENT 'As in findings',
    certainty LowCardinality(String) COMMENT 'sure, likely, possible or hint',
    summary String COMMENT 'As in findings',
    evidence Array(UUID) COMMENT 'As in findings'
) AS
SELECT ts, ended_at, trace_id, session_id, session_key, symptom AS kind, certainty, summary, evidence FROM derived_tether_symptoms FINAL
COMMENT 'One row per known symptom of a Tether session: its part of findings, with the session and the certainty as columns'
