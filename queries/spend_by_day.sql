-- title: Spend by day
-- description: Each real charge once, in UTC days. The total leaves out unpriced_charges and unpriced_replies.
WITH charged AS (
    SELECT toDate(ts) AS day, count() AS charges, sum(c.cost_usd) AS cost_usd, countIf(c.cost_usd IS NULL) AS unpriced_charges,
        sum(c.input_tokens) AS input_tokens, sum(c.output_tokens) AS output_tokens
    FROM bare_charges AS c WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    GROUP BY day
),
answered AS (
    SELECT toDate(started_at) AS day, sum(r.replies) AS replies, sum(r.unpriced_replies) AS unpriced_replies
    FROM bare_rallies AS r WHERE r.replies > 0 AND started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    GROUP BY day
)
SELECT day, cost_usd, charges, input_tokens, output_tokens, replies, unpriced_charges, unpriced_replies
FROM charged FULL JOIN answered USING (day)
ORDER BY day
