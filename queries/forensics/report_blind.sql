-- The parts of a period that each source does not cover.
WITH stretches AS (
    SELECT source, since, until FROM coverage WHERE thread_id = '' AND until >= {since:DateTime64(3, 'UTC')} AND since < {until:DateTime64(3, 'UTC')}
    UNION ALL
    -- The period's own ends, as stretches, bound the first and last hole.
    SELECT source, at, at FROM (SELECT arrayJoin(['wrangler', 'conductor', 'ledger', 'posthog']) AS source) ARRAY JOIN [subtractMilliseconds({since:DateTime64(3, 'UTC')}, 1), {until:DateTime64(3, 'UTC')}] AS at
),
holes AS (
    SELECT source, addMilliseconds(max(until) OVER (PARTITION BY source ORDER BY since ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 1) AS blind_from, since AS blind_until
    FROM stretches
),
blind AS (
    SELECT source, blind_from, blind_until, if(cause = '', 'uncollected', cause) AS why
    FROM holes ANY LEFT JOIN gaps ON holes.source = gaps.source AND blind_from = gaps.since
    WHERE blind_from >= {since:DateTime64(3, 'UTC')} AND blind_from < blind_until
    UNION ALL
    SELECT concat('stream ', thread_id), since, assumeNotNull(until), cause FROM gaps WHERE source = 'stream' AND until >= {since:DateTime64(3, 'UTC')} AND since < {until:DateTime64(3, 'UTC')}
    UNION ALL
    SELECT 'stream', {since:DateTime64(3, 'UTC')}, {until:DateTime64(3, 'UTC')}, 'uncollected' WHERE (SELECT count() FROM stored_spans WHERE source = 'stream' AND until >= {since:DateTime64(3, 'UTC')} AND since < {until:DateTime64(3, 'UTC')}) = 0
)
SELECT source AS Source, blind_from AS From, blind_until AS Until, formatReadableTimeDelta(ceil(dateDiff('millisecond', blind_from, blind_until) / 1000)) AS For, why AS Cause
FROM blind ORDER BY Source, From
