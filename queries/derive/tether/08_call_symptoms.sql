-- keep: call_symptoms
-- needs: touched_runs
-- One row per sighting of a symptom in how a session's calls went.
WITH
-- A built-in tool marks its rejections. A custom tool's are stored as ok, so any repeat of its answer counts.
repeats AS (
    SELECT session_key, min(ts) AS since, count() AS times, any(command) AS repeated, arraySlice(arraySort(groupArray((turn_id, event_id))).2, 1, 10) AS calls
    FROM run_steps
    WHERE answered AND (event_type IN ('syntax_error', 'tool_error', 'sandbox_violation') OR (event_type IN ('ok', '') AND
        (NOT worked OR tool NOT IN ('edit', 'bash', 'web', 'mem', 'agent', 'skill', 'done', 'help'))))
    GROUP BY session_key, exchange HAVING times >= 2
),
-- Text takes about four bytes a token, so under one means that most tokens went elsewhere.
musings AS (
    SELECT session_key, min(ts) AS since, count() AS times, sum(assumeNotNull(completion_tokens)) AS tokens, max(has_thinking) AS recorded,
        arraySlice(arraySort(groupArray((turn_id, event_id))).2, 1, 10) AS calls
    FROM run_steps WHERE event_type IN ('nudge', 'loop_stall', 'cycle_stall') AND completion_tokens >= 300 AND text_bytes < completion_tokens
    GROUP BY session_key HAVING times >= 2
),
unknown_commands AS (
    SELECT session_key, ts, turns, tool FROM run_steps WHERE event_type IN ('syntax_error', '') AND NOT worked AND has(phrases, 'unknown command')
)
SELECT 'multiword_argument' AS symptom, 'sure' AS certainty, session_key, ts, turns AS evidence, concat('had an argument taken for a keyword: ', command) AS seen
FROM run_steps WHERE event_type IN ('tool_error', '') AND NOT worked AND tool != 'bash' AND has(phrases, 'unexpected keyword argument')
UNION ALL
SELECT 'unknown_command', 'sure', session_key, ts, turns, concat('called ', tool, ', which is not one of its tools')
FROM unknown_commands JOIN run_sessions USING session_key WHERE NOT has(splitByChar('\n', state['tools']), tool)
UNION ALL
SELECT 'repeated_call', 'likely', session_key, since, calls, concat('made the same call ', times, ' times, and got the same answer: ', repeated) FROM repeats
UNION ALL
SELECT 'repeated_call', 'likely', session_key, ts, turns, concat('repeated a call until Tether stepped in: ', command) FROM run_steps WHERE event_type = 'loop_stall'
UNION ALL
SELECT 'thinking_loop', 'sure', session_key, since, calls, concat('spent ', tokens, ' tokens on ', times, ' steps that did nothing and said little. ',
    if(recorded, 'Its reasoning is in the thinking field of raw', 'A hint only: it may be looping in reasoning that was not recorded'))
FROM musings
