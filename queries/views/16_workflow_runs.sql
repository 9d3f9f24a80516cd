CREATE OR REPLACE VIEW workflow_runs (
    run_id String COMMENT 'The task''s id',
    name String COMMENT 'The task''s name',
    state String COMMENT 'Its state when last seen, such as pending, running, sleeping, completed or failed',
    attempts Nullable(UInt32) COMMENT 'How often it was tried',
    enqueued_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When it was queued',
    changed_at DateTime64(3, 'UTC') COMMENT 'When its row was last seen to change',
    thread_id String COMMENT 'Its thread, or empty'
) AS
SELECT
    id AS run_id, argMax(attrs['task_name'], since) AS name, argMax(attrs['state'], since) AS state,
    toUInt32OrNull(argMax(attrs['attempts'], since)) AS attempts,
    parseDateTime64BestEffortOrNull(argMax(attrs['enqueue_at'], since), 3, 'UTC') AS enqueued_at,
    max(since) AS changed_at, argMax(h.thread_id, since) AS thread_id
FROM table_history AS h WHERE table_name = 'workflow_runs'
GROUP BY id
COMMENT 'One row per workflow run, as it was last seen'
