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
WITH versions AS (
    SELECT 'postgres' AS watched, kind, attrs['id'] AS id, ts, thread_id, attrs, event_id,
        lead(toNullable(ts)) OVER (PARTITION BY kind, id ORDER BY ts) AS next_at,
        ifNull(next_at, toDateTime64('2200-01-01', 3, 'UTC')) AS horizon
    FROM stored_notable FINAL WHERE source = 'postgres'
)
SELECT kind AS table_name, id, ts AS since, next_at AS until, greatest(ts, least(horizon, watch.until)) AS seen_until, thread_id, attrs, event_id
FROM versions
ASOF LEFT JOIN (SELECT * FROM derived_coverage FINAL) AS watch ON watched = watch.source AND horizon > watch.since
WHERE attrs['row_gone'] != 'true'
COMMENT 'One row per state in which a row of one of arbe''s tables was seen'
