-- title: Totals
-- description: Rallies, faults and spend. cost_usd counts each real charge once, and leaves out unpriced_replies.
-- param: thread = '' -- only this thread
WITH played AS (
    SELECT count() AS rallies, sum(r.replies) AS replies, countIf(outcome IN ('failed', 'stalled', 'lost_terminal', 'no_api_key')) AS went_wrong,
        sum(r.unpriced_replies) AS unpriced_replies, round(quantileExactInclusiveOrNullIf(0.5)(assumeNotNull(first_reply_ms), r.replies > 0 AND NOT detached)) AS median_reply_ms
    FROM bare_rallies AS r WHERE started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')} AND ({thread:String} = '' OR thread_id = {thread:String})
),
charged AS (
    SELECT if(count() = 0, 0, sum(c.cost_usd)) AS usd, count() AS charges FROM bare_charges AS c WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')} AND ({thread:String} = '' OR thread_id = {thread:String})
),
(SELECT count() FROM coverage WHERE source IN ('ledger', 'posthog') AND until >= {since:DateTime64(3, 'UTC')} AND since < {until:DateTime64(3, 'UTC')}) > 0 AS money_covered
SELECT rallies, replies, went_wrong, median_reply_ms, if(charges > 0 OR money_covered, usd, NULL) AS cost_usd, charges, unpriced_replies
FROM played, charged
