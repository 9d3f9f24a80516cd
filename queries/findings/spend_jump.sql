-- A thread or house spent five times its usual in an hour, and at least $0.50 more. Its usual is the
-- median of its last 24 hours with any spend, of which there must be three.
-- severity: warning
-- advice: `rallylog query dearest_rallies` for that hour shows where it went: look for bots in a loop, a dearer model or a grown context.
WITH thread_hours AS (
    SELECT thread_id, house_id, house_name, toStartOfHour(ts) AS hour, min(ts) AS first_at, sum(cost_usd) AS usd, max(cost_usd) AS dearest, argMax(event_id, cost_usd) AS example
    FROM charges WHERE cost_usd > 0 AND (thread_id != '' OR house_id != '')
    GROUP BY thread_id, house_id, house_name, hour
),
hours AS (
    SELECT owner.1 AS thread, owner.2 AS house, hour, min(first_at) AS since, assumeNotNull(sum(usd)) AS spent, argMax(example, dearest) AS dearest_charge
    FROM thread_hours ARRAY JOIN [(thread_id, ''), ('', if(house_name = '', house_id, house_name))] AS owner
    WHERE owner != ('', '')
    GROUP BY thread, house, hour
),
compared AS (
    SELECT *, count() OVER past AS past_hours, quantileExactLow(0.5)(spent) OVER past AS usual
    FROM hours WINDOW past AS (PARTITION BY thread, house ORDER BY hour ROWS BETWEEN 24 PRECEDING AND 1 PRECEDING)
)
SELECT since AS ts, toDateTime64(addHours(hour, 1), 3, 'UTC') AS ended_at, thread AS thread_id, [dearest_charge] AS evidence,
    concat(if(thread = '', concat('The house ', house), 'The thread'), ' spent $', toString(round(spent, 4)), ' in an hour, against its usual $', toString(round(usual, 4))) AS summary
FROM compared WHERE past_hours >= 3 AND spent >= 5 * usual AND (spent - usual) * 2 >= 1
