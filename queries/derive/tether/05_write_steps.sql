-- append: derived_tether_steps
-- needs: touched_runs
SELECT ts, event_id, trace_id, session_key, session_id, turn_id, step, event_type, tool, command, output,
    prompt_tokens, completion_tokens, model_ms, tool_ms, failed_gate, exit_code, {round:UInt64}
FROM run_steps
