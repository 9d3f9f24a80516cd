-- One row per day and pair of sources that each show 10 traces or more, and share under a tenth of them.
WITH sightings AS (
    SELECT ts, replies > 0 AS in_stream, ledger_rows > 0 AS in_ledger, posthog_rows > 0 AS in_posthog, evidence FROM derived_spend FINAL
    UNION ALL
    -- What has no trace can match nothing. A model call should have one.
    SELECT ts, 0, source = 'ledger', source = 'posthog', [event_id] FROM derived_charges FINAL
    WHERE trace_id = '' AND stands AND seam IN ('gate', 'reply', '')
    UNION ALL
    SELECT started_at, 1, 0, 0, evidence FROM derived_rallies FINAL WHERE untraced
),
tallies AS (
    SELECT toDate(ts) AS day, in_stream, in_ledger, in_posthog, count() AS traces, min(ts) AS first_at, max(ts) AS last_at, argMin(evidence[-1], ts) AS example
    FROM sightings GROUP BY day, in_stream, in_ledger, in_posthog
)
SELECT day, sources, min(first_at) AS since, max(last_at) AS until, [argMinIf(example, first_at, one), argMinIf(example, first_at, other)] AS examples
FROM tallies
ARRAY JOIN ['the ledger and PostHog', 'the streams and the ledger', 'the streams and PostHog'] AS sources,
    [in_ledger, in_stream, in_stream] AS one, [in_posthog, in_ledger, in_posthog] AS other
WHERE one OR other
GROUP BY day, sources
HAVING least(sumIf(traces, one), sumIf(traces, other)) > greatest(9, 10 * sumIf(traces, one AND other))
    AND greatest(minIf(first_at, one), minIf(first_at, other)) <= least(maxIf(last_at, one), maxIf(last_at, other))
