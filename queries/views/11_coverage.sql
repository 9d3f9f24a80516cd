CREATE OR REPLACE VIEW coverage (
    source String COMMENT 'The source',
    since DateTime64(3, 'UTC') COMMENT 'The first moment covered',
    until DateTime64(3, 'UTC') COMMENT 'The last moment covered',
    how String COMMENT 'file, covers, pipe or live; several are joined by +',
    thread_id String COMMENT 'Streams are covered one thread at a time; empty for other sources'
) AS
WITH thread_spans AS (
    SELECT *, since > max(until) OVER (PARTITION BY source, thread_id ORDER BY since, until ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS stands_apart
    FROM stored_spans FINAL WHERE source = 'stream' AND NOT gap
),
runs AS (
    SELECT *, sum(stands_apart) OVER (PARTITION BY source, thread_id ORDER BY since, until) AS run FROM thread_spans
)
SELECT source, since, until, how, '' AS thread_id FROM derived_coverage FINAL
UNION ALL
SELECT source, min(since), max(until), arrayStringConcat(arraySort(groupUniqArray(how)), '+'), thread_id FROM runs GROUP BY source, thread_id, run
COMMENT 'One row per stretch of time that a source is known to cover. Outside them, a missing record proves nothing'
