-- keep: touched_slots
-- after: coverage/3_write_reconsidered threads/12_write_traces
-- The slots whose lines may be linked otherwise than before.
WITH moved_threads AS (
    SELECT thread_id, min(started_at) AS since FROM derived_courses WHERE round > {settled:UInt64} GROUP BY thread_id
),
-- A new invocation or chat can make a neighbour's link by time, or spoil it.
near AS (
    SELECT slot FROM stored_lines WHERE round > {settled:UInt64}
    UNION DISTINCT
    SELECT toUInt32(intDiv(toUnixTimestamp64Milli(ts), 4000)) FROM stored_chats WHERE round > {settled:UInt64}
    UNION DISTINCT
    SELECT slot FROM derived_reconsidered WHERE round > {settled:UInt64} AND slot > 0
)
SELECT toUInt32(near.slot + step) AS slot FROM near ARRAY JOIN [-1, 0, 1] AS step
UNION DISTINCT
SELECT slot FROM stored_mentions WHERE id IN (SELECT trace_id FROM derived_traces WHERE round > {settled:UInt64})
UNION DISTINCT
SELECT slot FROM stored_mentions JOIN moved_threads ON id = thread_id
WHERE id IN (SELECT thread_id FROM moved_threads) AND addSeconds(ts, 3) >= since
