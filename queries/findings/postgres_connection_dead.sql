-- The conductor's queries timed out. It ends with its next sweep.
-- severity: error
-- advice: The conductor's watchdog exits after two failures, and Fly restarts it. If this has not ended, restart the machine, and check Supabase's pooler.
WITH good_sweeps AS (
    SELECT ts FROM stored_notable WHERE source = 'conductor' AND kind = 'reconcile' AND NOT multiSearchAny(message, timeouts)
),
['EAUTHTIMEOUT', 'Query read timeout'] AS timeouts,
lines AS (
    SELECT ts, event_id, message, multiSearchAny(message, timeouts) AS failed,
        countIf(NOT failed) OVER (ORDER BY ts, ordinal ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS streak
    FROM stored_notable FINAL
    WHERE source = 'conductor' AND (failed OR kind = 'reconcile')
        AND ts >= ifNull((SELECT ts FROM good_sweeps WHERE ts < $SINCE ORDER BY ts DESC LIMIT 1), $BEGINNING)
        AND ts <= ifNull((SELECT ts FROM good_sweeps WHERE ts >= $UNTIL ORDER BY ts LIMIT 1), $END)
)
SELECT min(lines.ts) AS ts, minIfOrNull(lines.ts, NOT failed) AS ended_at, groupArrayIf(20)(event_id, failed) AS evidence,
    concat('The conductor''s Postgres connection is dead: ', argMin(message, lines.ts)) AS summary
FROM lines GROUP BY streak HAVING countIf(failed) > 0
