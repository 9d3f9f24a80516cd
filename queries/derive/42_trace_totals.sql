-- keep: trace_totals
-- needs: touched_charges
-- One row per touched trace: its rally, and each side's total.
WITH sides AS (
    SELECT
        charge_key AS trace_id, toNullable(min(ts)) AS first_charge_at, max(thread_id) AS stated_thread,
        countIf(source = 'ledger') AS ledger_rows, countIf(source = 'posthog') AS posthog_rows, countIf(cost_usd IS NULL) AS unpriced_rows,
        sumIf(cost_usd, source = 'ledger') AS ledger_usd, sumIf(cost_usd, source = 'posthog') AS posthog_usd,
        sumMapIf([toString(seam)], [ifNull(cost_usd, 0)], source = 'ledger') AS ledger_by_seam,
        countIf(source = 'posthog' AND seam = '') = 0 AS posthog_names_seams
    FROM weighed_charges WHERE traced AND stands
    GROUP BY charge_key
),
homes AS (
    SELECT
        trace_id, toNullable(min(first_at)) AS first_signal_at, sum(replies) AS replies,
        argMin(thread_id, (first_at, thread_id)) AS home_thread, argMin(rally_id, (first_at, thread_id)) AS rally_id
    FROM derived_traces FINAL WHERE trace_id IN touched_charges
    GROUP BY trace_id
)
SELECT
    assumeNotNull(least(first_charge_at, first_signal_at)) AS ts, trace_id,
    if(home_thread = '', stated_thread, home_thread) AS thread_id, rally_id, replies,
    ledger_rows, posthog_rows, unpriced_rows, ledger_usd, posthog_usd,
    ledger_by_seam.1 AS ledger_seams, ledger_by_seam.2 AS ledger_seam_usd, posthog_names_seams
FROM sides FULL JOIN homes USING (trace_id)
