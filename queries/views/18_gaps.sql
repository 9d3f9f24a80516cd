CREATE OR REPLACE VIEW gaps (
    source String COMMENT 'The source',
    since DateTime64(3, 'UTC') COMMENT 'When it went blind',
    until Nullable(DateTime64(3, 'UTC')) COMMENT 'When it could see again; NULL if other collectors have gone on and it has not',
    cause String COMMENT 'What the source reported, such as sampling or truncated; else uncollected',
    thread_id String COMMENT 'The thread, for a stream; else empty'
) AS
WITH reported AS (
    SELECT source, since, until, how, thread_id FROM stored_spans FINAL PREWHERE gap
),
-- Late rows keep a healthy money source some minutes behind the others.
(SELECT subtractMinutes(max(until), 15) FROM derived_coverage FINAL WHERE how LIKE '%live%') AS others_reached,
holes AS (
    SELECT source, how, addMilliseconds(until, 1) AS blind_at, lead(toNullable(since)) OVER (PARTITION BY source ORDER BY since) AS next_at
    FROM derived_coverage FINAL
)
SELECT source, since, toNullable(until) AS until, how AS cause, thread_id FROM reported
UNION ALL
SELECT source, blind_at, next_at, 'uncollected', '' FROM holes
WHERE (next_at IS NOT NULL OR (how LIKE '%live%' AND blind_at < others_reached)) AND (source, blind_at) NOT IN (SELECT source, since FROM reported)
COMMENT 'One row per stretch that a source is known to have missed, or that lies between two that it covers'
