-- title: Spend by seam
-- description: Each real charge once. spend_by_day counts the replies that have no charge at all.
-- param: thread = '' -- only this thread
SELECT seam, sum(c.cost_usd) AS cost_usd, count() AS charges, sum(c.input_tokens) AS input_tokens, sum(c.output_tokens) AS output_tokens,
    countIf(c.cost_usd IS NULL) AS unpriced_charges
FROM bare_charges AS c WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY seam
ORDER BY cost_usd DESC NULLS LAST, seam
