-- replace: derived_spend
-- needs: touched_charges
SELECT * FROM trace_totals WHERE replies + ledger_rows + posthog_rows > 0;

-- A trace's time is, or once was, that of one of its charges or of its first signal.
SELECT * FROM derived_spend FINAL
WHERE trace_id IN touched_charges AND toStartOfMinute(ts) IN (
    SELECT toStartOfMinute(ts) FROM records
    UNION DISTINCT
    SELECT toStartOfMinute(first_at) FROM derived_traces WHERE trace_id IN touched_charges
)
