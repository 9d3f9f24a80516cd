CREATE OR REPLACE VIEW events (
    event_id UUID COMMENT 'The same for a record in every form and on every delivery',
    ts DateTime64(3, 'UTC') COMMENT 'When it happened. A conductor line is kept to the second',
    source LowCardinality(String) COMMENT 'stream, wrangler, conductor, ledger, posthog, sandbox, postgres or tether',
    kind LowCardinality(String) COMMENT 'An entry''s payload type, a line''s [tag], invocation, exception, log or charge',
    level LowCardinality(String) COMMENT 'debug, info, warn or error',
    trace_id String COMMENT 'The trace that it states, or its invocation''s only one',
    thread_id String COMMENT 'The thread that it states, or its invocation''s only one',
    agent_id String COMMENT 'Its author, or whom it was charged to',
    message String COMMENT 'Its text',
    attrs Map(LowCardinality(String), String) COMMENT 'Named values taken from it, as in attrs[''model'']',
    raw String COMMENT 'The record as it came, with secrets masked',
    invocation_id UUID COMMENT 'The event_id of the worker invocation that it is part of, or all zeros'
) AS
SELECT event_id, ts, source, kind, level, trace_id, thread_id, agent_id, message, attrs, record AS raw, invocation_id
FROM stored_events FINAL
-- identity spares the index a search of all its marks for what to leave out.
WHERE identity((ts, event_id) NOT IN (SELECT ts, event_id FROM derived_repeats))
COMMENT 'One row per stream entry, worker invocation, log line, exception, ledger row, PostHog event, or Tether turn or session state'
