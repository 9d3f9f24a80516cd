-- The table_states view, of the rows in table_rows, which its reader defines.
WITH versions AS (
    SELECT *, pair.1 AS field, pair.2 AS value, value != lag(value, 1, value) OVER (PARTITION BY table_name, id, field ORDER BY since) AS changed
    FROM ($table_history)
    ARRAY JOIN if(table_name = 'workflow_runs', [('state', attrs['state'])],
        [('status', attrs['status']), ('placement', if(attrs['deleted_at'] = '', concat(attrs['environment_id'], ' ', attrs['sandbox_id']), ' '))]) AS pair
),
numbered AS (
    SELECT *, sum(changed) OVER (PARTITION BY table_name, id, field ORDER BY since) AS episode FROM versions
)
SELECT
    table_name, id, field, value, min(n.since) AS since, argMax(tuple(n.until), n.since).1 AS until, max(n.seen_until) AS seen_until,
    toBool(episode = 0) AS is_first, max(n.thread_id) AS thread_id, argMin(n.attrs, n.since) AS attrs, argMin(n.event_id, n.since) AS event_id
FROM numbered AS n
GROUP BY table_name, id, field, value, episode
