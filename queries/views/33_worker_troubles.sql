CREATE OR REPLACE VIEW worker_troubles (
    ts DateTime64(3, 'UTC') COMMENT 'As in events',
    kind LowCardinality(String) COMMENT 'As in events',
    thread_id String COMMENT 'As in timeline',
    rally_id String COMMENT 'As in timeline',
    trace_id String COMMENT 'As in timeline',
    message String COMMENT 'The first 2,000 characters of its text',
    attrs Map(LowCardinality(String), String) COMMENT 'As in events',
    event_id UUID COMMENT 'As in events'
) AS
SELECT ts, n.kind AS kind, l.thread_id AS thread_id, rally_id, trace_id, n.message AS message, attrs, event_id
FROM derived_lines AS l FINAL
JOIN (SELECT * FROM stored_notable FINAL WHERE source = 'wrangler') AS n USING (ts, event_id)
WHERE (ts, event_id) NOT IN (SELECT ts, event_id FROM derived_repeats)
COMMENT 'One row per exception, warning or error line, and invocation that did not end well, placed in its rally'
