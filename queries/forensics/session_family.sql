-- A Tether session, and then those under it.
SELECT session_key, session_id, trace_id, ts, toString(status) AS status, toString(model) AS model, toString(skill) AS skill, goal, result, pipeline, stage,
    steps, prompt_tokens + completion_tokens AS tokens, gate_failures,
    arrayMap(stop -> concat(stop.status, ' at step ', stop.step, ': ', stop.result), if(ended_at IS NULL, stops, arrayPopBack(stops))) AS earlier
FROM derived_tether_sessions FINAL
WHERE {session:String} IN (session_key, parent_key, root_key)
ORDER BY session_key != {session:String}, ts
