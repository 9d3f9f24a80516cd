-- keep: run_sessions
-- needs: touched_runs
-- One row per session: its last known state, and each time that it was seen stopped.
WITH states AS (
    SELECT *, kind = 'session.status' AS is_state, is_state AND state['status'] NOT IN ('PENDING', 'RUNNING') AS stopped, toUInt64OrZero(state['updated_us']) AS updated_us
    FROM run_rows WHERE kind IN ('session.created', 'session.status')
),
sessions AS (
    SELECT
        session_key, any(session_id) AS session_id, any(trace_id) AS trace_id, minIf(ts, NOT is_state) AS started_at, anyIf(text, NOT is_state) AS goal,
        argMaxIf((state, text, if(stopped, ts, NULL)), (updated_us, stopped, event_id), is_state) AS latest,
        arraySort(groupArrayIf((ts, state['status'], text, toUInt32OrZero(state['step_count']), event_id, has(phrases, '[STUCK: out of steps')), stopped)) AS seen_stopped
    FROM states GROUP BY session_key HAVING uniqExact(kind) = 2
),
totals AS (
    SELECT session_key, count() AS steps, sum(prompt_tokens) AS prompt_tokens, sum(completion_tokens) AS completion_tokens,
        countIf(refused) AS gate_failures, arraySort(groupUniqArrayIf(failed_gate, failed_gate != '')) AS failed_gates
    FROM run_steps GROUP BY session_key
)
SELECT
    s.session_key AS session_key, session_id, trace_id, started_at, goal, latest.1 AS state, if(latest.3 IS NULL, '', latest.2) AS result, latest.3 AS ended_at,
    -- Tether may touch a stopped session's row, which is no new stop.
    arrayFilter((stop, i) -> i = 1 OR (stop.2, stop.3, stop.4) != (seen_stopped[i - 1].2, seen_stopped[i - 1].3, seen_stopped[i - 1].4), seen_stopped, arrayEnumerate(seen_stopped)) AS stops,
    -- A skill's own gates are on record only once they have failed.
    arrayDistinct(arrayConcat(arrayFilter(gate -> gate != '', splitByChar('\n', state['gates'])), failed_gates)) AS gates,
    steps, if(steps = 0, 0, prompt_tokens) AS prompt_tokens, if(steps = 0, 0, completion_tokens) AS completion_tokens, gate_failures
FROM sessions AS s LEFT JOIN totals ON s.session_key = totals.session_key
