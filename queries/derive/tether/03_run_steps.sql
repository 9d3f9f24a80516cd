-- keep: run_steps
-- needs: touched_runs
-- One row per assistant turn. Its answer is the tool turn that follows it within the same step.
WITH paired AS (
    SELECT * EXCEPT (text, phrases, failed_gate, exit_code, missing_file_line, state),
        leadInFrame(CAST((kind, step, event_id, text, content_hash, duration_ms, ragged, phrases, failed_gate, exit_code, missing_file_line),
            'Tuple(kind String, step UInt32, id UUID, text String, hash UInt64, ms Nullable(UInt64), ragged UInt8, phrases Array(String), gate String, exit_code Nullable(Int32), missing_file_line String)'))
            OVER (PARTITION BY session_key ORDER BY turn_id, ts ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS following
    FROM run_rows WHERE kind IN ('turn.assistant', 'turn.tool')
)
SELECT
    ts, event_id, trace_id, session_key, session_id, turn_id, step, event_type, command,
    prompt_tokens, completion_tokens, duration_ms AS model_ms, text_bytes, stdin_bytes, has_thinking, line_hashes, has_escaped_newline,
    extract(command, '^\\s*(\\S+)') AS tool,
    if(tool = 'edit', extract(command, '^\\s*edit\\s+(\\S+)'), '') AS edit,
    if(tool = 'edit', replaceRegexpAll(extract(command, '^\\s*edit\\s+\\S+\\s+("[^"]*"|\'[^\']*\'|\\S+)'), '^["\']?(\\./)?|["\']$', ''), '') AS path,
    following.kind = 'turn.tool' AND following.step = step AS answered,
    if(answered, [event_id, following.id], [event_id]) AS turns,
    if(answered, following.text, '') AS output,
    (content_hash, if(answered, following.hash, 0)) AS exchange,
    if(answered, following.ms, NULL) AS tool_ms,
    if(edit = 'view', following.ragged, ragged) AS ragged_file,
    if(answered, following.phrases, []) AS phrases,
    -- The oldest stores have no event_type.
    answered AND event_type IN ('ok', '') AND NOT startsWith(output, 'Error') AS worked,
    event_type IN ('gate_fail', 'gate_error') AS refused,
    if(refused AND answered, following.gate, '') AS failed_gate,
    if(refused AND answered, following.exit_code, NULL) AS exit_code,
    -- A missing script is the gate's fault. A missing input is the model's.
    extract(failed_gate, '^(?:(?:(?:ba|z)?sh|python[0-9.]*|node|ruby|perl|awk -f) +)?(?:\\S*/)?(\\S+)') AS gate_program,
    refused AND answered AND (event_type = 'gate_error' OR ifNull(exit_code, 0) IN (124, 126, 127) OR has(phrases, 'Sandbox violation')
        OR (match(gate_program, '\\.[a-z]+$') AND position(following.missing_file_line, gate_program) > 0)) AS gate_broken
FROM paired WHERE kind = 'turn.assistant'
