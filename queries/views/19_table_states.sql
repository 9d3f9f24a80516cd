CREATE OR REPLACE VIEW table_states (
    table_name LowCardinality(String) COMMENT 'threads, sandboxes or workflow_runs',
    id String COMMENT 'The row''s id',
    field String COMMENT 'status, state, or placement: its environment_id and sandbox_id with a space between',
    value String COMMENT 'The value that the field kept',
    since DateTime64(3, 'UTC') COMMENT 'When it was first seen so',
    until Nullable(DateTime64(3, 'UTC')) COMMENT 'When it was first seen otherwise; NULL if it has not been',
    seen_until DateTime64(3, 'UTC') COMMENT 'The last moment at which it is known to have been so',
    is_first Bool COMMENT 'The row was never seen otherwise before, so it may have been so for longer',
    thread_id String COMMENT 'The thread that it is or runs in, or empty',
    attrs Map(LowCardinality(String), String) COMMENT 'The row''s columns at since',
    event_id UUID COMMENT 'That row in events'
) AS
WITH table_rows AS (SELECT * FROM stored_notable FINAL WHERE source = 'postgres' AND kind IN ('threads', 'sandboxes', 'workflow_runs'))
SELECT * FROM ($table_states)
COMMENT 'One row per stretch in which a thread, sandbox or workflow run kept its status or its place'
