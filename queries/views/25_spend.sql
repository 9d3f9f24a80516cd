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
WITH $covers,
(SELECT groupUniqArray(seam) FROM stored_posthog_seams) AS posthog_seams,
-- Where PostHog names no seams, it is taken to record the model calls, or everything.
arraySum(arrayFilter((_, seam) -> seam = '' OR if(posthog_names_seams, has(posthog_seams, seam), seam IN ('gate', 'reply')),
    ledger_seam_usd, ledger_seams)) AS comparable_usd,
abs(comparable_usd - posthog_usd) * 100 <= greatest(abs(comparable_usd), abs(posthog_usd))
    OR abs(ledger_usd - posthog_usd) * 100 <= greatest(abs(ledger_usd), abs(posthog_usd)) AS agree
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
    replies, ledger_rows, posthog_rows, toBool(covers(edges.ledger, ts)) AS ledger_covers, toBool(covers(edges.posthog, ts)) AS posthog_covers, evidence
FROM derived_spend FINAL
COMMENT 'One row per trace that has a charge or a reply, with the ledger set against PostHog'
