-- The table_history view, of the rows in table_rows, which its reader defines.
WITH versions AS (
    SELECT 'postgres' AS watched, kind, attrs['id'] AS id, ts, thread_id, attrs, event_id,
        lead(toNullable(ts)) OVER (PARTITION BY kind, id ORDER BY ts) AS next_at,
        ifNull(next_at, toDateTime64('2200-01-01', 3, 'UTC')) AS horizon
    FROM table_rows
)
SELECT kind AS table_name, id, ts AS since, next_at AS until, greatest(ts, least(horizon, watch.until)) AS seen_until, thread_id, attrs, event_id
FROM versions
ASOF LEFT JOIN (SELECT * FROM derived_coverage FINAL) AS watch ON watched = watch.source AND horizon > watch.since
WHERE attrs['row_gone'] != 'true'
