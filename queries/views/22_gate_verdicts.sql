CREATE OR REPLACE VIEW gate_verdicts (
    ts DateTime64(3, 'UTC') COMMENT 'When the line was logged',
    rally_id String COMMENT 'Its rally, or empty',
    thread_id String COMMENT 'The thread of its rally, else the one that it states',
    trace_id String COMMENT 'The trace that it or its invocation states',
    bot LowCardinality(String) COMMENT 'The bot that asked, as the line names it',
    verdict LowCardinality(String) COMMENT 'yes, no or unknown',
    link LowCardinality(String) COMMENT 'How the rally was found: trace, thread, time or none',
    message String COMMENT 'The line',
    event_id UUID COMMENT 'The line in events',
    chat_since Nullable(DateTime64(3, 'UTC')) COMMENT 'With no link, its rally is one of those that started from this time; NULL if none did',
    chat_until Nullable(DateTime64(3, 'UTC')) COMMENT 'The end of that time'
) AS
SELECT ts, rally_id, thread_id, trace_id, bot, verdict, link, message, event_id, chat_since, chat_until
FROM derived_lines FINAL WHERE kind = 'dispatch.gate'
COMMENT 'One row per [dispatch.gate] line: an ambient bot asked whether to speak'
