-- A workflow run still slept 90 s after its bot had finished. One that fell asleep after an ordinary reply may be waiting for a person.
-- severity: error
-- advice: The run missed the end of its bot's turn. `arbe thread diagnose` on its thread repairs the terminal signal, and the conductor's next sweep wakes it.
SELECT rests_at AS ts, until AS ended_at, concat('The run ', id, ' of ', attrs['task_name'], ' is asleep, although its bot has finished') AS summary
FROM ($waits) WHERE value = 'sleeping' AND addSeconds(rests_at, 90) <= least(seen_until, rests_until)
    AND (since <= rests_at AND outcome IN ('ok', 'failed', 'lost_terminal') OR (is_first AND is_last AND (outcome = 'lost_terminal' OR detached)))
UNION ALL
-- Without the table of runs, the sweeps show that one is waiting, though not which.
WITH all_sweeps AS (
    SELECT ts, event_id, attrs['emitted'] = '0' AND attrs['checked'] NOT IN ('0', '') AS waiting FROM stored_notable WHERE source = 'conductor' AND kind = 'reconcile'
),
-- No vigil reaches across a sweep that found nothing waiting.
ifNull((SELECT ts FROM all_sweeps WHERE NOT waiting AND ts < $SINCE ORDER BY ts DESC LIMIT 1), $BEGINNING) AS read_from,
ifNull((SELECT ts FROM all_sweeps WHERE NOT waiting AND ts > addSeconds($UNTIL, 30) ORDER BY ts LIMIT 1), $END) AS read_to,
sweeps AS (
    SELECT *, countIf(NOT waiting) OVER (ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS streak
    FROM (SELECT DISTINCT * FROM all_sweeps WHERE ts BETWEEN read_from AND read_to)
),
vigils AS (
    SELECT 1 AS one, min(ts) AS since, maxIf(ts, waiting) AS seen_until, minIfOrNull(ts, NOT waiting) AS until, argMaxIf(event_id, ts, waiting) AS last_sweep
    FROM sweeps GROUP BY streak HAVING countIf(waiting) >= 4
),
lost AS (
    SELECT 1 AS one, ended_at AS ts, addSeconds(ts, 30) AS next_sweep, thread_id, rally_id, evidence FROM derived_rallies FINAL
    WHERE outcome = 'lost_terminal' AND ended_at >= subtractSeconds(read_from, 30) AND started_at < $UNTIL
        AND (SELECT 1 FROM stored_notable WHERE source = 'postgres' AND kind = 'workflow_runs' LIMIT 1) IS NULL
)
SELECT ts, until AS ended_at, thread_id, rally_id, arrayPushBack(lost.evidence, last_sweep) AS evidence,
    'A run is probably asleep: the conductor keeps finding one that waits, since this rally lost its terminal signal' AS summary
FROM lost ASOF JOIN vigils ON lost.one = vigils.one AND next_sweep >= since
WHERE addSeconds(ts, 90) <= seen_until
