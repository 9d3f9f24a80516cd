CREATE OR REPLACE VIEW trace_faults (
    status String COMMENT 'As in spend',
    ts DateTime64(3, 'UTC') COMMENT 'As in spend',
    thread_id String COMMENT 'As in spend',
    rally_id String COMMENT 'As in spend',
    trace_id String COMMENT 'The trace',
    ledger_usd Nullable(Decimal(38, 12)) COMMENT 'As in spend',
    posthog_usd Nullable(Decimal(38, 12)) COMMENT 'As in spend',
    evidence Array(UUID) COMMENT 'As in spend'
) AS
SELECT status, ts, thread_id, rally_id, trace_id, ledger_usd, posthog_usd, evidence
FROM spend WHERE status NOT IN ('matched', 'unchecked') AND toDate(ts) NOT IN (SELECT day FROM unjoined_days)
COMMENT 'One row per trace whose money is wrong, on days when the sources join well enough to tell'
