-- title: Spend by thread
-- description: Each real charge once; those that no thread claims are under an empty id. The total leaves out unpriced_charges and unpriced_replies.
-- param: limit = 50 -- most rows
WITH charged AS (
    SELECT thread_id, count() AS charges, sum(c.cost_usd) AS cost_usd, countIf(c.cost_usd IS NULL) AS unpriced_charges,
        sum(c.input_tokens) AS input_tokens, sum(c.output_tokens) AS output_tokens
    FROM bare_charges AS c WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    GROUP BY thread_id
),
answered AS (
    SELECT thread_id, sum(r.replies) AS replies, sum(r.unpriced_replies) AS unpriced_replies
    FROM bare_rallies AS r WHERE r.replies > 0 AND started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    GROUP BY thread_id
)
SELECT thread_id, cost_usd, charges, input_tokens, output_tokens, replies, unpriced_charges, unpriced_replies
FROM charged FULL JOIN answered USING (thread_id)
ORDER BY cost_usd DESC NULLS LAST, thread_id
LIMIT {limit:UInt32}
