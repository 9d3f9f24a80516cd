CREATE OR REPLACE VIEW timeline (
    event_id UUID COMMENT 'As in events',
    ts DateTime64(3, 'UTC') COMMENT 'When it happened',
    source LowCardinality(String) COMMENT 'As in events',
    kind LowCardinality(String) COMMENT 'As in events',
    level LowCardinality(String) COMMENT 'As in events',
    trace_id String COMMENT 'The trace that it states or, for a stream entry, the open trace that it falls within',
    thread_id String COMMENT 'The thread of its rally, else the one that it states',
    rally_id String COMMENT 'Its rally, or empty',
    link String COMMENT 'How the rally was found: trace, thread, time, position or none',
    position UInt32 COMMENT 'Orders the events of one thread or invocation that share a ts',
    agent_id String COMMENT 'As in events',
    message String COMMENT 'As in events',
    attrs Map(LowCardinality(String), String) COMMENT 'As in events',
    raw String COMMENT 'As in events',
    invocation_id UUID COMMENT 'As in events'
) AS
WITH places AS (
    SELECT ts, event_id, trace_id, toString(thread_id) AS thread_id, rally_id, toString(link) AS link, position, toUInt8(0) AS detail FROM derived_entries FINAL
    UNION ALL
    SELECT ts, event_id, trace_id, thread_id, rally_id, toString(link), position, detail FROM derived_lines FINAL
    UNION ALL
    SELECT ts, event_id, trace_id, thread_id, rally_id, if(rally_id = '', 'none', 'trace'), 0, detail FROM derived_charges FINAL WHERE stands
    UNION ALL
    SELECT ts, event_id, trace_id, '', '', 'none', ordinal, detail FROM stored_standalone FINAL
)
SELECT
    e.event_id AS event_id, e.ts AS ts, source, kind, level, p.trace_id AS trace_id, p.thread_id AS thread_id,
    rally_id, link, p.position AS position, agent_id, message, attrs, e.record AS raw, invocation_id
-- FINAL here would keep a filter on places from reaching the events' index. ANY drops repeats instead, and detail picks the best form.
FROM stored_events AS e
ANY INNER JOIN places AS p ON e.ts = p.ts AND e.event_id = p.event_id AND if(source = 'stream', 0, e.detail) = p.detail
WHERE identity((e.ts, e.event_id) NOT IN (SELECT ts, event_id FROM derived_repeats))
COMMENT 'One row per event, placed in its rally. A record with no id is left out where a capture with ids covers its time'
