CREATE OR REPLACE VIEW tether_stages (
    started_at DateTime64(3, 'UTC') COMMENT 'When it was created',
    ended_at Nullable(DateTime64(3, 'UTC')) COMMENT 'As in tether_sessions',
    trace_id String COMMENT 'The id of the root session',
    session_id String COMMENT 'The session''s id, which another store may also have',
    session_key String COMMENT 'The session''s id and a suffix that sets it apart from any other. Join on this',
    pipeline String COMMENT 'The pipeline''s name',
    stage String COMMENT 'The stage''s id',
    stage_number UInt32 COMMENT 'Its place in the pipeline, from 1',
    status LowCardinality(String) COMMENT 'As in tether_sessions',
    model LowCardinality(String) COMMENT 'As in tether_sessions',
    steps UInt32 COMMENT 'As in tether_sessions',
    prompt_tokens Nullable(UInt64) COMMENT 'As in tether_sessions',
    completion_tokens Nullable(UInt64) COMMENT 'As in tether_sessions',
    result String COMMENT 'As in tether_sessions'
) AS
SELECT ts AS started_at, ended_at, trace_id, session_id, session_key, pipeline, stage, stage_number, status, model, steps, prompt_tokens, completion_tokens, result
FROM derived_tether_sessions FINAL WHERE stage_number > 0
COMMENT 'One row per stage of a Tether pipeline that has started'
