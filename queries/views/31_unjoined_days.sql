CREATE OR REPLACE VIEW unjoined_days (
    day Date COMMENT 'The day',
    sources String COMMENT 'The two sources that do not match',
    since DateTime64(3, 'UTC') COMMENT 'The first record that shows it',
    until DateTime64(3, 'UTC') COMMENT 'The last record that shows it',
    evidence Array(UUID) COMMENT 'The event_ids of some of those records'
) AS
WITH sightings AS (
    SELECT ts, replies > 0 AS in_stream, ledger_rows > 0 AS in_ledger, posthog_rows > 0 AS in_posthog, evidence FROM derived_spend FINAL
    UNION ALL
    -- What has no trace can match nothing. A model call should have one.
    SELECT ts, false, source = 'ledger', source = 'posthog', [event_id] FROM derived_charges FINAL
    WHERE trace_id = '' AND stands AND seam IN ('gate', 'reply', '')
    UNION ALL
    SELECT started_at, true, false, false, evidence FROM derived_rallies FINAL WHERE untraced
),
pairs AS (
    SELECT
        toDate(ts) AS day, pair.1 AS sources, countIf(pair.2) AS in_one, countIf(pair.3) AS in_other, countIf(pair.2 AND pair.3) AS in_both,
        greatest(minIf(ts, pair.2), minIf(ts, pair.3)) <= least(maxIf(ts, pair.2), maxIf(ts, pair.3)) AS concurrent,
        min(ts) AS since, max(ts) AS until, [argMinIf(evidence[-1], ts, pair.2), argMinIf(evidence[-1], ts, pair.3)] AS examples
    FROM sightings
    ARRAY JOIN [('the ledger and PostHog', in_ledger, in_posthog), ('the streams and the ledger', in_stream, in_ledger), ('the streams and PostHog', in_stream, in_posthog)] AS pair
    WHERE pair.2 OR pair.3
    GROUP BY day, sources
)
SELECT day, sources, since, until, examples AS evidence
FROM pairs WHERE concurrent AND least(in_one, in_other) >= 10 AND in_both * 10 < least(in_one, in_other)
COMMENT 'One row per day and pair of sources that each show 10 traces or more, and share under a tenth of them'
