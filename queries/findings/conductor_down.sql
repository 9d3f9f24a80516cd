-- The newest heartbeat in wf_conductors was seen to be over 90 s old.
-- severity: critical
-- advice: Runs stay pending until a conductor is back. Check `fly status` and `fly logs` for arbe-workflow-conductor, and start its machine.
-- needs: beats
WITH fromUnixTimestamp64Milli(toInt64OrZero(attrs['beat_ms']), 'UTC') AS beat_at,
-- A beat ends the faults of all earlier ones. The day allows for a conductor whose clock is ahead.
subtractDays(ifNull((
    SELECT beat_at FROM stored_notable WHERE source = 'postgres' AND kind = 'wf_conductors' AND ts < $SINCE AND addSeconds(beat_at, 90) < $SINCE ORDER BY ts DESC LIMIT 1
), $BEGINNING), 1) AS read_from,
table_rows AS (
    SELECT * FROM stored_notable FINAL WHERE source = 'postgres' AND kind = 'wf_conductors' AND ts >= read_from
),
beats AS (
    SELECT beat_at AS beat, min(since) AS first_seen, max(seen_until) AS last_seen, any(event_id) AS example
    FROM ($table_history) WHERE attrs['beat_ms'] != ''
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
