CREATE OR REPLACE VIEW tether_sessions (
    started_at DateTime64(3, 'UTC') COMMENT 'When it was created',
    ended_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When it last stopped; NULL while it is pending or running',
    trace_id String COMMENT 'The id of the root session',
    session_id String COMMENT 'The session''s id, which another store may also have',
    session_key String COMMENT 'The session''s id and a suffix that sets it apart from any other. Join on this',
    parent_id String COMMENT 'The session that started it, or empty',
    status LowCardinality(String) COMMENT 'PENDING, RUNNING, WAITING_INPUT, COMPLETED or FAILED, as last seen',
    model LowCardinality(String) COMMENT 'Its model',
    skill LowCardinality(String) COMMENT 'Its skill, or empty',
    is_pipeline Bool COMMENT 'It is the root of a pipeline, and has no steps of its own',
    pipeline String COMMENT 'The pipeline of which it is the root or a stage, or empty',
    steps UInt32 COMMENT 'Its own steps',
    max_steps Nullable(UInt32) COMMENT 'The most steps that it may take',
    prompt_tokens Nullable(UInt64) COMMENT 'Of its own steps, so that a sum counts each token once; NULL if the store has none',
    completion_tokens Nullable(UInt64) COMMENT 'Likewise',
    gates Array(String) COMMENT 'Its verification gates: those that it was started with, and any other that failed',
    gate_failures UInt32 COMMENT 'How often a gate failed or could not run',
    goal String COMMENT 'The start of its goal',
    result String COMMENT 'The start of its result; empty while it is pending or running'
) AS
SELECT ts AS started_at, ended_at, trace_id, session_id, session_key, parent_id, status, model, skill, is_pipeline, pipeline,
    steps, max_steps, prompt_tokens, completion_tokens, gates, gate_failures, goal, result
FROM derived_tether_sessions FINAL
COMMENT 'One row per Tether session'
