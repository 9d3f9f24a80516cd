-- The worker accepted an entry, and none appeared in the next 5 s. That proves something only if the thread that
-- it names was being collected or, if it names none, if nine in ten of that hour's other writes did arrive.
-- severity: error
-- advice: The worker answered 2xx, but the entry is in no stream. If every thread is being collected, check the worker's writes to Durable Streams, and send the message again.
WITH writes AS (
    SELECT ts, event_id, thread_id, toInt64(toUnixTimestamp(ts)) AS second FROM derived_lines FINAL WHERE wrote_no_chat
),
entries AS (
    SELECT DISTINCT toString(thread_id) AS thread_id, toInt64(toUnixTimestamp(ts)) AS second FROM derived_entries
    WHERE toStartOfMinute(ts) IN (SELECT toStartOfMinute(addSeconds(ts, step)) FROM writes ARRAY JOIN [-1, 5] AS step)
),
-- Not every entry is a chat.
arrived AS (
    SELECT event_id FROM writes ARRAY JOIN range(second - 1, second + 6, toInt64(1)) AS near
    WHERE (thread_id, near) IN (SELECT arrayJoin([thread_id, '']), second FROM entries)
),
collected_hours AS (
    SELECT toStartOfHour(ts) AS hour FROM derived_lines FINAL WHERE accepted_write AND toStartOfHour(ts) IN (SELECT toStartOfHour(ts) FROM writes)
    GROUP BY hour HAVING countIf(NOT wrote_no_chat) >= greatest(3, 9 * (countIf(wrote_no_chat) - 1))
),
collected_writes AS (
    SELECT event_id FROM writes JOIN (SELECT * FROM coverage WHERE source = 'stream') AS c USING (thread_id) WHERE ts >= since AND addSeconds(ts, 5) <= until
)
SELECT ts, thread_id, [event_id] AS evidence, 'The worker accepted an entry that reached no collected stream' AS summary
FROM writes
WHERE event_id NOT IN arrived AND if(thread_id != '', event_id IN collected_writes,
    toStartOfHour(ts) IN collected_hours AND addSeconds(ts, 5) <= (SELECT max(until) FROM stored_spans WHERE source = 'stream'))
