-- One row per hour in which a thread or a house spent, by the rows in some_charges, which its reader defines.
-- past has what it spent in its 24 such hours before.
SELECT thread, house, hour, min(first_at) AS since, assumeNotNull(sum(usd)) AS spent, argMax(example, dearest) AS dearest_charge,
    groupArray(spent) OVER (PARTITION BY thread, house ORDER BY hour ROWS BETWEEN 24 PRECEDING AND 1 PRECEDING) AS past
FROM (
    SELECT thread_id, if(house_name = '', house_id, house_name) AS house_label, toStartOfHour(ts) AS hour,
        min(ts) AS first_at, sum(cost_usd) AS usd, max(cost_usd) AS dearest, argMax(event_id, cost_usd) AS example
    FROM some_charges WHERE cost_usd > 0
    GROUP BY thread_id, house_id, house_name, hour
)
ARRAY JOIN [thread_id, ''] AS thread, ['', house_label] AS house
WHERE thread != '' OR house != ''
GROUP BY thread, house, hour
