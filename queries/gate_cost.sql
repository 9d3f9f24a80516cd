-- title: What the gates cost, against the replies that they let through
-- description: By day, over the rallies in which a gate was asked or charged. wasted_usd is what gates cost in rallies with no reply.
-- param: thread = '' -- only this thread
WITH costs AS (
    SELECT thread_id, rally_id, countIf(seam = 'gate') AS gate_charges, sumIf(cost_usd, seam = 'gate') AS gates, sumIf(cost_usd, seam = 'reply') AS answers
    FROM bare_charges
    WHERE ts >= subtractMinutes({since:DateTime64(3, 'UTC')}, 1) AND ts < addHours({until:DateTime64(3, 'UTC')}, 1)
    GROUP BY thread_id, rally_id
)
SELECT
    toDate(started_at) AS day, count() AS gated_rallies, sum(gate_yes) AS yes, sum(gate_no) AS no, sum(r.replies) AS replies,
    sum(gates) AS gate_usd, sum(answers) AS reply_usd, sumIf(gates, r.replies = 0) AS wasted_usd,
    gate_usd / nullIf(replies, 0) AS gate_usd_per_reply, sum(r.unpriced_replies) AS unpriced_replies
FROM bare_rallies AS r LEFT JOIN costs USING (thread_id, rally_id)
WHERE started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
    AND (gate_charges > 0 OR gate_yes + gate_no > 0)
GROUP BY day
ORDER BY day
