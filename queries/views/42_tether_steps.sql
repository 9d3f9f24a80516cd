CREATE OR REPLACE VIEW tether_steps (
    ts DateTime64(3, 'UTC') COMMENT 'When the model had answered',
    trace_id String COMMENT 'The id of the root session',
    session_id String COMMENT 'The session''s id, which another store may also have',
    session_key String COMMENT 'The session''s id and a suffix that sets it apart from any other. Join on this',
    step UInt32 COMMENT 'Its number within the session',
    turn_id UInt64 COMMENT 'The id of its assistant turn, which orders the steps',
    event_type LowCardinality(String) COMMENT 'How it went: ok, completed, nudge, loop_stall, syntax_error, tool_error, gate_fail and so on',
    tool LowCardinality(String) COMMENT 'The first word of the command',
    command String COMMENT 'What the model called, or empty',
    output String COMMENT 'The start of the tool''s answer. The whole is in events',
    prompt_tokens Nullable(UInt64) COMMENT 'NULL if the store has none',
    completion_tokens Nullable(UInt64) COMMENT 'Likewise',
    model_ms Nullable(UInt64) COMMENT 'How long the model took',
    tool_ms Nullable(UInt64) COMMENT 'How long the tool and any gates took; NULL with no answer',
    event_id UUID COMMENT 'The event of its assistant turn'
) AS
SELECT ts, trace_id, session_id, session_key, step, turn_id, event_type, tool, command, output, prompt_tokens, completion_tokens, model_ms, tool_ms, event_id
FROM derived_tether_steps FINAL
COMMENT 'One row per step of a Tether session: an assistant turn, and the answer to it'
