CREATE OR REPLACE VIEW spend (
    trace_id String COMMENT 'The trace',
    rally_id String COMMENT 'Its rally, or empty if no stream shows it',
    thread_id String COMMENT 'Its thread, or empty',
    ts DateTime64(3, 'UTC') COMMENT 'Its earliest signal or charge',
    ledger_usd Nullable(Decimal(38, 12)) COMMENT 'The ledger''s total, or NULL',
    posthog_usd Nullable(Decimal(38, 12)) COMMENT 'PostHog''s total, or NULL',
    cost_usd Nullable(Decimal(38, 12)) COMMENT 'The ledger''s total where it has rows, else PostHog''s',
    status String COMMENT 'matched, mismatch, unchecked, ledger_missing, posthog_missing or unmetered',
    replies UInt32 COMMENT 'Replies that fell within it',
    ledger_rows UInt32 COMMENT 'Rows in the ledger',
    posthog_rows UInt32 COMMENT 'Events in PostHog',
    ledger_covers Bool COMMENT 'The ledger was being collected at ts',
    posthog_covers Bool COMMENT 'PostHog was being collected at ts',
    evidence Array(UUID) COMMENT 'The event_ids of one of its replies, and of one charge from each side'
) AS
WITH stretches AS (
    SELECT source, since, until FROM derived_coverage FINAL
),
(SELECT groupUniqArray(seam) FROM stored_posthog_seams) AS posthog_seams,
compared AS (
    SELECT
        *, 'ledger' AS ledger_source, 'posthog' AS posthog_source,
        -- Where PostHog names no seams, it is taken to record the model calls, or everything.
        arraySum(arrayFilter((_, seam) -> seam = '' OR if(posthog_names_seams, has(posthog_seams, seam), seam IN ('gate', 'reply')),
            ledger_seam_usd, ledger_seams)) AS comparable_usd,
        abs(comparable_usd - posthog_usd) * 100 <= greatest(abs(comparable_usd), abs(posthog_usd))
            OR abs(ledger_usd - posthog_usd) * 100 <= greatest(abs(ledger_usd), abs(posthog_usd)) AS agree
    FROM derived_spend FINAL
)
SELECT
    trace_id, rally_id, thread_id, ts, ledger_usd, posthog_usd,
    if(ledger_rows > 0, ledger_usd, posthog_usd) AS cost_usd,
    multiIf(
        ledger_rows > 0 AND posthog_rows > 0, multiIf(ifNull(agree, false), 'matched', unpriced_rows > 0, 'unchecked', 'mismatch'),
        (ledger_rows = 0 AND NOT ledger_covers) OR (posthog_rows = 0 AND NOT posthog_covers), 'unchecked',
        posthog_rows > 0, 'ledger_missing',
        ledger_rows > 0, 'posthog_missing',
        'unmetered'
    ) AS status,
    replies, ledger_rows, posthog_rows, toBool(ts <= ledger.until) AS ledger_covers, toBool(ts <= posthog.until) AS posthog_covers, evidence
FROM compared
ASOF LEFT JOIN stretches AS ledger ON ledger_source = ledger.source AND ts >= ledger.since
ASOF LEFT JOIN stretches AS posthog ON posthog_source = posthog.source AND ts >= posthog.since
COMMENT 'One row per trace that has a charge or a reply, with the ledger set against PostHog'
