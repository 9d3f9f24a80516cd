-- title: Spend by bot
-- description: Each real charge once, under the bot that it names. Failing that, a gate's charge goes to the only bot
-- description: that its rally's gates were asked about, and a reply's to the only bot that replied. Nothing is split.
-- param: thread = '' -- only this thread
WITH (subtractDays({since:DateTime64(3, 'UTC')}, 1), addHours({until:DateTime64(3, 'UTC')}, 1)) AS period,
sole_bots AS (
    SELECT thread_id, rally_id, 'reply' AS seam, bot_names[1] AS sole_bot FROM rallies WHERE length(bots) = 1 AND started_at BETWEEN period.1 AND period.2
    UNION ALL
    SELECT thread_id, rally_id, 'gate', any(toString(bot)) FROM gate_verdicts WHERE rally_id != '' AND ts BETWEEN period.1 AND period.2
    GROUP BY thread_id, rally_id HAVING uniqExact(bot) = 1
),
named_bots AS (
    SELECT agent_id, if(name = '', agent_id, name) AS named_bot FROM agents WHERE is_bot
)
SELECT multiIf(named_bot != '', named_bot, sole_bot != '', sole_bot, '(unattributed)') AS bot,
    sum(c.cost_usd) AS cost_usd, count() AS charges, countIf(c.cost_usd IS NULL) AS unpriced_charges
FROM bare_charges AS c
LEFT JOIN sole_bots USING (thread_id, rally_id, seam)
LEFT JOIN named_bots USING (agent_id)
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY bot
ORDER BY cost_usd DESC NULLS LAST, bot
