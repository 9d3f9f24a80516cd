-- The newest heartbeat in wf_conductors was seen to be over 90 s old.
-- severity: critical
-- advice: Runs stay pending until a conductor is back. Check `fly status` and `fly logs` for arbe-workflow-conductor, and start its machine.
WITH beats AS (
    SELECT fromUnixTimestamp64Milli(toInt64OrZero(attrs['beat_ms']), 'UTC') AS beat, min(since) AS first_seen, max(seen_until) AS last_seen, any(event_id) AS example
    FROM table_history WHERE table_name = 'wf_conductors' AND attrs['beat_ms'] != ''
    GROUP BY beat
),
-- A retired conductor's row stays in the table, and means nothing once a later beat is seen.
succeeded AS (
    SELECT *, minOrNull(beat) OVER later AS next_beat, minOrNull(first_seen) OVER later AS superseded_at
    FROM beats WINDOW later AS (ORDER BY beat DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
SELECT addSeconds(beat, 90) AS ts, next_beat AS ended_at, [example] AS evidence,
    concat('The conductor''s heartbeat stopped at ', toString(toDateTime(beat)), ' UTC') AS summary
FROM succeeded WHERE least(last_seen, next_beat) > ts AND ifNull(first_seen < superseded_at, true)
