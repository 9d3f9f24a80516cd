SELECT ts, ended_at, toString(kind) AS kind, summary FROM tether_symptoms
WHERE trace_id = {trace:String} AND has({sessions:Array(String)}, session_key)
ORDER BY ts, kind
