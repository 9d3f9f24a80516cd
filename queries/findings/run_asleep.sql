-- A workflow run still slept 90 s after its bot had finished. One that fell asleep after an ordinary reply may be waiting for a person.
-- severity: error
-- advice: The run missed the end of its bot's turn. `arbe thread diagnose` on its thread repairs the terminal signal, and the conductor's next sweep wakes it.
WITH sweeps AS (
    SELECT ts, event_id, attrs['emitted'] = '0' AND attrs['checked'] NOT IN ('0', '') AS waiting,
        countIf(NOT waiting) OVER (ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS streak
    FROM stored_notable FINAL WHERE source = 'conductor' AND kind = 'reconcile'
),
vigils AS (
    SELECT 1 AS one, min(ts) AS since, maxIf(ts, waiting) AS seen_until, minIfOrNull(ts, NOT waiting) AS until, argMaxIf(event_id, ts, waiting) AS last_sweep
    FROM sweeps GROUP BY streak HAVING countIf(waiting) >= 4
)
SELECT rests_at AS ts, until AS ended_at, thread_id, rally_id, arrayPushBack(r.evidence, event_id) AS evidence,
    concat('The run ', id, ' of ', attrs['task_name'], ' is asleep, although its bot has finished') AS summary
FROM table_states JOIN rally_rests AS r USING (thread_id)
WHERE table_name = 'workflow_runs' AND value = 'sleeping' AND addSeconds(rests_at, 90) <= least(seen_until, rests_until)
    AND (since <= rests_at AND outcome IN ('ok', 'failed', 'lost_terminal') OR (is_first AND is_last AND (outcome = 'lost_terminal' OR detached)))
UNION ALL
-- Without the table of runs, the sweeps show that one is waiting, though not which.
SELECT r.ended_at, until, thread_id, rally_id, arrayPushBack(r.evidence, last_sweep),
    'A run is probably asleep: the conductor keeps finding one that waits, since this rally lost its terminal signal'
FROM (SELECT *, 1 AS one, addSeconds(ended_at, 30) AS next_sweep FROM derived_rallies FINAL WHERE outcome = 'lost_terminal') AS r
ASOF JOIN vigils ON r.one = vigils.one AND next_sweep >= since
WHERE addSeconds(r.ended_at, 90) <= seen_until AND (SELECT count() FROM stored_notable WHERE source = 'postgres' AND kind = 'workflow_runs') = 0
