CREATE OR REPLACE VIEW table_history (
    table_name LowCardinality(String) COMMENT 'threads, agents, houses, environments, sandboxes, wf_conductors or workflow_runs',
    id String COMMENT 'The row''s id',
    since DateTime64(3, 'UTC') COMMENT 'When the row was seen like this',
    until Nullable(DateTime64(3, 'UTC')) COMMENT 'When it was next seen, changed or gone; NULL if it has not been',
    seen_until DateTime64(3, 'UTC') COMMENT 'The last moment at which it is known to have been like this',
    thread_id String COMMENT 'The thread that it is or runs in, or empty',
    attrs Map(LowCardinality(String), String) COMMENT 'Its columns',
    event_id UUID COMMENT 'The row in events'
) AS
WITH table_rows AS (SELECT * FROM stored_notable FINAL WHERE source = 'postgres')
SELECT * FROM ($table_history)
COMMENT 'One row per state in which a row of one of arbe''s tables was seen'
