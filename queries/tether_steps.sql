-- title: The steps of a Tether session
-- description: Each call with its answer, in order. A root session brings its children.
-- param: session -- a session's id or key, or the start of one
SELECT ts, session_id, step, event_type, command, output, prompt_tokens, completion_tokens, model_ms
FROM tether_steps
WHERE session_key IN (SELECT session_key FROM derived_tether_sessions WHERE startsWith(session_key, {session:String}) OR startsWith(root_key, {session:String}))
ORDER BY ts, turn_id
