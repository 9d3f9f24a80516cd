-- keep: trace_totals
-- needs: touched_charges
-- One row per touched trace: its rally, and each side's total.
WITH sides AS (
    SELECT
        charge_key AS trace_id, toNullable(min(ts)) AS first_charge_at, max(thread_id) AS stated_thread,
        countIf(source = 'ledger') AS ledger_rows, countIf(source = 'posthog') AS posthog_rows, countIf(cost_usd IS NULL) AS unpriced_rows,
        sumIf(cost_usd, source = 'ledger') AS ledger_usd, sumIf(cost_usd, source = 'posthog') AS posthog_usd,
        groupArrayIf(toString(seam), source = 'ledger') AS ledger_seams, groupArrayIf(ifNull(cost_usd, 0), source = 'ledger') AS ledger_seam_usd,
        countIf(source = 'posthog' AND seam = '') = 0 AS posthog_names_seams,
        [maxIf(event_id, source = 'ledger'), maxIf(event_id, source = 'posthog')] AS a_charge_of_each
    FROM weighed_charges WHERE traced AND stands
    GROUP BY charge_key
),
homes AS (
    SELECT
        trace_id, toNullable(min(first_at)) AS first_signal_at, sum(replies) AS replies, max(last_reply) AS a_reply,
        argMin(thread_id, precedence) AS home_thread, argMin(rally_id, precedence) AS rally_id
    FROM derived_traces FINAL WHERE trace_id IN touched_charges
    GROUP BY trace_id
)
SELECT
    assumeNotNull(least(first_charge_at, first_signal_at)) AS ts, trace_id,
    if(home_thread = '', stated_thread, home_thread) AS thread_id, rally_id, replies,
    ledger_rows, posthog_rows, unpriced_rows, ledger_usd, posthog_usd,
    ledger_seams, ledger_seam_usd, posthog_names_seams,
    arrayFilter(id -> notEmpty(id), arrayPushFront(a_charge_of_each, a_reply)) AS evidence
FROM sides FULL JOIN homes USING (trace_id)
