CREATE OR REPLACE VIEW coverage (
    source String COMMENT 'The source',
    since DateTime64(3, 'UTC') COMMENT 'The first moment covered',
    until DateTime64(3, 'UTC') COMMENT 'The last moment covered',
    how String COMMENT 'file, covers, pipe or live; several are joined by +',
    thread_id String COMMENT 'Streams are covered one thread at a time; empty for other sources'
) AS
SELECT source, since, until, how, '' AS thread_id FROM derived_coverage FINAL WHERE NOT with_ids
UNION ALL
SELECT source, since, until, how, thread_id FROM stored_spans FINAL WHERE source = 'stream' AND NOT gap
COMMENT 'One row per stretch of time that a source is known to cover. Outside them, a missing record proves nothing'
