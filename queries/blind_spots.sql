-- title: Blind spots
-- description: The times that a source does not cover. What is missing from them proves nothing.
WITH stretches AS (
    SELECT source, since, until FROM derived_coverage FINAL
    UNION ALL
    -- A stream is read from its start, so a pause in collecting leaves no hole.
    SELECT source, min(s.since), max(s.until) FROM stored_spans AS s WHERE source = 'stream' AND NOT gap GROUP BY source
    UNION ALL
    -- The period's own ends, as stretches, bound the first and last hole.
    SELECT source, at, at FROM (SELECT arrayJoin(['stream', 'wrangler', 'conductor', 'ledger', 'posthog']) AS source)
    ARRAY JOIN [subtractMilliseconds({since:DateTime64(3, 'UTC')}, 1), {until:DateTime64(3, 'UTC')}] AS at
),
holes AS (
    SELECT source, addMilliseconds(max(until) OVER (PARTITION BY source ORDER BY since ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 1) AS blind_from, since AS blind_until
    FROM stretches WHERE source != 'postgres' AND since <= {until:DateTime64(3, 'UTC')}
),
reported AS (
    SELECT source, since, until, how, thread_id FROM stored_spans FINAL WHERE gap
),
blind AS (
    SELECT holes.source AS source, blind_from, blind_until, if(how = '', 'uncollected', how) AS cause, '' AS thread_id
    FROM holes ANY LEFT JOIN reported ON holes.source = reported.source AND blind_from = reported.since
    WHERE blind_from >= {since:DateTime64(3, 'UTC')} AND blind_from < blind_until
        -- A range is rounded to the second.
        AND (blind_until < {until:DateTime64(3, 'UTC')} OR addSeconds(blind_from, 1) <= blind_until)
    UNION ALL
    SELECT source, since, until, how, thread_id FROM reported WHERE source = 'stream' AND until >= {since:DateTime64(3, 'UTC')} AND since < {until:DateTime64(3, 'UTC')}
)
SELECT source, blind_from AS since, blind_until AS until, formatReadableTimeDelta(ceil(dateDiff('millisecond', blind_from, blind_until) / 1000)) AS length, cause, thread_id
FROM blind ORDER BY source, since
