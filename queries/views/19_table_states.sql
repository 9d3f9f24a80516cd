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
WITH versions AS (
    SELECT *, pair.1 AS field, pair.2 AS value, value != lag(value, 1, value) OVER (PARTITION BY table_name, id, field ORDER BY since) AS changed
    FROM table_history
    ARRAY JOIN if(table_name = 'workflow_runs', [('state', attrs['state'])],
        [('status', attrs['status']), ('placement', if(attrs['deleted_at'] = '', concat(attrs['environment_id'], ' ', attrs['sandbox_id']), ' '))]) AS pair
    WHERE table_name IN ('threads', 'sandboxes', 'workflow_runs')
),
numbered AS (
    SELECT *, sum(changed) OVER (PARTITION BY table_name, id, field ORDER BY since) AS episode FROM versions
)
SELECT
    table_name, id, field, value, min(n.since) AS since, argMax(tuple(n.until), n.since).1 AS until, max(n.seen_until) AS seen_until,
    toBool(episode = 0) AS is_first, max(n.thread_id) AS thread_id, argMin(n.attrs, n.since) AS attrs, argMin(n.event_id, n.since) AS event_id
FROM numbered AS n
GROUP BY table_name, id, field, value, episode
COMMENT 'One row per stretch in which a thread, sandbox or workflow run kept its status or its place'
