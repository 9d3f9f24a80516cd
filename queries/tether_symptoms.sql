-- title: Known symptoms in Tether sessions
-- description: The latest, each with its certainty. `rallylog diagnose SESSION` gives the advice.
-- param: limit = 50 -- most rows
SELECT ts, trace_id, kind, certainty, summary
FROM tether_symptoms
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
ORDER BY ts DESC, kind
LIMIT {limit:UInt32}
