-- The worker accepted an entry, and none appeared in the next 5 s. That proves something only if the thread that
-- it names was being collected or, if it names none, if nine in ten of that hour's other writes did arrive.
-- severity: error
-- advice: The worker answered 2xx, but the entry is in no stream. If every thread is being collected, check the worker's writes to Durable Streams, and send the message again.
-- needs: chatless_writes
WITH writes AS (
    SELECT ts, event_id, thread_id FROM derived_lines FINAL WHERE wrote_no_chat AND ts >= $SINCE AND ts < $UNTIL AND $THREADS
),
-- Not every entry is a chat. Each stands for the seconds in which its write may have been accepted.
arrivals AS (
    SELECT arrayJoin([toString(thread_id), '']), toUnixTimestamp(ts) + arrayJoin([-5, -4, -3, -2, -1, 0, 1]) FROM derived_entries
    WHERE toStartOfMinute(ts) IN (SELECT toStartOfMinute(addSeconds(ts, arrayJoin([-1, 5]))) FROM writes)
),
collected_hours AS (
    SELECT toStartOfHour(ts) AS hour FROM derived_lines FINAL WHERE accepted_write AND toStartOfHour(ts) IN (SELECT toStartOfHour(ts) FROM writes)
    GROUP BY hour HAVING countIf(NOT wrote_no_chat) >= greatest(3, 9 * (countIf(wrote_no_chat) - 1))
),
collected_threads AS (
    SELECT thread_id, groupArray((since, until)) AS stretches FROM coverage
    WHERE source = 'stream' AND thread_id IN (SELECT thread_id FROM writes) GROUP BY thread_id
)
SELECT ts, thread_id, [event_id] AS evidence, 'The worker accepted an entry that reached no collected stream' AS summary
FROM writes LEFT JOIN collected_threads USING (thread_id)
WHERE (thread_id, toInt64(toUnixTimestamp(ts))) NOT IN arrivals AND if(thread_id != '',
    arrayExists(stretch -> ts >= stretch.1 AND addSeconds(ts, 5) <= stretch.2, stretches),
    toStartOfHour(ts) IN collected_hours AND addSeconds(ts, 5) <= (SELECT until FROM stored_spans WHERE source = 'stream' ORDER BY until DESC LIMIT 1))
