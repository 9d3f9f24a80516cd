-- The ledger was being collected, and had nothing for five traces in a row over five minutes or more.
-- severity: critical
-- advice: Money is being spent and not recorded. Check the worker's Supabase key and the policies on usage_events, then backfill from PostHog.
-- needs: ledger_pauses
WITH $covers,
covered AS (
    SELECT ts, ledger_rows, posthog_usd, evidence[-1] AS example FROM derived_spend FINAL
    WHERE $PLATFORM AND length(edges.ledger) > 1 AND covers(edges.ledger, ts)
),
-- No streak reaches across a recorded trace. One is looked for near the last and the next that were ever stored.
ifNull((
    SELECT maxOrNull(ts) FROM covered WHERE ledger_rows > 0 AND ts < $SINCE
        AND ts >= subtractMinutes((SELECT ts FROM derived_spend WHERE length(edges.ledger) > 1 AND ledger_rows > 0 AND ts < $SINCE ORDER BY ts DESC LIMIT 1), 10)
), $BEGINNING) AS read_from,
ifNull((
    SELECT minOrNull(ts) FROM covered WHERE ledger_rows > 0 AND ts >= $UNTIL
        AND ts <= addMinutes((SELECT ts FROM derived_spend WHERE length(edges.ledger) > 1 AND ledger_rows > 0 AND ts >= $UNTIL ORDER BY ts LIMIT 1), 10)
), $END) AS read_to,
traces AS (
    SELECT *, countIf(ledger_rows > 0) OVER (ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS streak
    FROM covered WHERE ts BETWEEN read_from AND read_to
),
streaks AS (
    SELECT min(ts) AS since, maxIf(ts, ledger_rows = 0) AS last_at, minIfOrNull(ts, ledger_rows > 0) AS ended_at, countIf(ledger_rows = 0) AS missed,
        sumIf(posthog_usd, ledger_rows = 0) AS missed_usd, groupArrayIf(20)(example, ledger_rows = 0) AS evidence
    FROM traces GROUP BY streak HAVING missed >= 5 AND last_at >= addMinutes(since, 5)
)
SELECT since AS ts, ended_at, evidence,
    concat('The ledger recorded nothing for ', toString(missed), ' traces in a row', ifNull(concat(', for which PostHog has $', toString(missed_usd)), '')) AS summary
FROM streaks WHERE toDate(since) NOT IN (SELECT day FROM ($unjoined_days) WHERE $PLATFORM AND day BETWEEN toDate(read_from) AND toDate($LAST))
