-- The findings on a trace, but for the symptoms of its other sessions.
SELECT ts, ended_at, kind, severity, summary, advice FROM ($findings)
WHERE (kind, evidence) NOT IN (
    SELECT toString(kind), evidence FROM tether_symptoms WHERE trace_id = {trace:String} AND NOT has({sessions:Array(String)}, session_key))
ORDER BY ts, kind
