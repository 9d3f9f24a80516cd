-- keep: ordered_entries
-- needs: touched_threads
-- The touched entries, numbered in stream order, each with what came before it.
-- Positions give the order only where every entry has one of its own.
WITH unpositioned_threads AS (
    SELECT thread_key FROM touched_entries GROUP BY thread_key HAVING uniqExactIf(position, position > 0) != count()
),
entries AS (
    SELECT * EXCEPT position, if(thread_key IN unpositioned_threads, 0, position) AS place FROM touched_entries
)
SELECT
    * EXCEPT (place, ordinal),
    toInt8(multiIf(role = 'started', 1, role IN ('completed', 'failed'), -1, 0)) AS step,
    thread_key + row_number() OVER so_far AS entry_key,
    thread_key + countIf(role = 'chat') OVER so_far AS chat_key,
    thread_key + countIf(role = 'started') OVER so_far AS start_key,
    countIf(role = 'chunk') OVER so_far AS chunks,
    maxIf(ts, role != 'inactive') OVER before AS last_active_at,
    max(ts) OVER before AS latest_before
FROM entries
WINDOW
    stream AS (PARTITION BY thread_key ORDER BY place, ts, ordinal, role, event_id),
    so_far AS (stream ROWS UNBOUNDED PRECEDING),
    before AS (stream ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
