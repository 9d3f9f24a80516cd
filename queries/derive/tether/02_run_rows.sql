-- keep: run_rows
-- needs: touched_runs
-- One row per event of the touched runs, with its long texts reduced to what later steps ask of them.
WITH
    kind = 'turn.assistant' AS is_call,
    toUInt64OrZero(attrs['stdin_bytes']) AS stdin_size,
    substring(message, length(message) - stdin_size + 1) AS stdin,
    -- Tether takes a stdin of one line to mean line breaks by its backslash-ns.
    if(position(stdin, '\n') > 0, stdin, replaceAll(stdin, '\\n', '\n')) AS written,
    -- A view numbers its lines under a heading.
    if(is_call, written, if(match(message, '^\\[[^\\n]* lines [0-9]+-[0-9]+ of '), substring(message, position(message, '\n') + 1), '')) AS file_text,
    arrayFilter(line -> match(line, '[^\\s0-9:]'), splitByChar('\n', if(position(file_text, '|') > 0, file_text, ''))) AS table_lines,
    arrayFilter(pipes -> pipes > 0, arrayMap(line -> countSubstrings(line, '|'), table_lines)) AS pipe_counts,
    if(startsWith(message, '[VERIFICATION GATE') OR attrs['gate'] != '', message, '') AS gate_text
SELECT
    ts, event_id, trace_id, kind, attrs['session_key'] AS session_key, agent_id AS session_id, position AS turn_id,
    toUInt32OrZero(attrs['step']) AS step, attrs['event_type'] AS event_type, attrs['tool_cmd'] AS command,
    toUInt64OrNull(attrs['prompt_tokens']) AS prompt_tokens, toUInt64OrNull(attrs['completion_tokens']) AS completion_tokens,
    toUInt64OrNull(attrs['duration_ms']) AS duration_ms,
    if(is_call, '', leftUTF8(message, if(kind = 'turn.tool', 300, 2000))) AS text,
    length(message) AS text_bytes, stdin_size AS stdin_bytes, attrs['thinking_bytes'] != '' AS has_thinking, attrs['redacted'] != '' AS redacted,
    if(is_call, xxh3(command, stdin), xxh3(message)) AS content_hash,
    arrayDistinct(arrayMap(line -> xxHash32(trimBoth(line)), arrayFilter(line -> trimBoth(line) != '',
        splitByChar('\n', if(startsWith(command, 'edit write'), written, ''))))) AS line_hashes,
    position(stdin, '\\n') > 0 AS has_escaped_newline,
    length(pipe_counts) >= 0.8 * length(table_lines) AND arrayMin(pipe_counts) != arrayMax(pipe_counts) AS ragged,
    arrayFilter(phrase -> position(message, phrase) > 0, ['unexpected keyword argument', 'unknown command', 'not found', '[STUCK: out of steps',
        'Sandbox violation', 'Sandbox violation: absolute path', 'is outside workspace']) AS phrases,
    replaceAll(if(attrs['gate'] != '', attrs['gate'], extract(gate_text, '(?s)GATE [A-Z]+: `(.*?)` \\(exit ')), '\n', ' ') AS failed_gate,
    toInt32OrNull(extract(gate_text, '\\(exit (-?[0-9]+)\\)')) AS exit_code,
    extract(gate_text, '[^\\n]*(?:No such file|not found)[^\\n]*') AS missing_file_line,
    mapFilter((key, value) -> kind = 'session.status', CAST(attrs, 'Map(String, String)')) AS state
FROM stored_events FINAL
WHERE source = 'tether' AND kind != 'turn.user' AND trace_id IN touched_runs
    AND ts >= (SELECT min(ts) FROM stored_standalone_traces WHERE trace_id IN touched_runs)
