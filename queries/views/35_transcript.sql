CREATE OR REPLACE VIEW transcript (
    ts DateTime64(3, 'UTC') COMMENT 'As in timeline',
    event_id UUID COMMENT 'As in timeline',
    source LowCardinality(String) COMMENT 'As in timeline',
    kind LowCardinality(String) COMMENT 'As in timeline',
    level LowCardinality(String) COMMENT 'As in timeline',
    thread_id String COMMENT 'As in timeline',
    rally_id String COMMENT 'As in timeline',
    trace_id String COMMENT 'As in timeline',
    link String COMMENT 'As in timeline',
    position UInt32 COMMENT 'As in timeline',
    author String COMMENT 'The name of agent_id in the agents table, else that id',
    message String COMMENT 'As in timeline',
    attrs Map(LowCardinality(String), String) COMMENT 'As in timeline'
) AS
WITH ($agent_names) AS names
SELECT ts, event_id, source, kind, level, thread_id, rally_id, trace_id, link, position, transform(agent_id, names.1, names.2, agent_id) AS author, message, attrs
FROM timeline
COMMENT 'The part of timeline that a person reads, with authors by name'
