-- title: The Tether gates that fail most
-- description: Verification gates that failed or could not run, with the latest run in which each did.
-- param: limit = 20 -- most rows
SELECT
    gate, countIf(verdict != 'pass') AS failures, countIf(verdict = 'error') AS could_not_run, countIf(verdict = 'pass') AS passes,
    uniqExactIf(session_key, verdict != 'pass') AS sessions, argMaxIf(trace_id, ts, verdict != 'pass') AS trace_id
FROM tether_gate_verdicts
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
GROUP BY gate HAVING failures > 0
ORDER BY failures DESC, gate
LIMIT {limit:UInt32}
