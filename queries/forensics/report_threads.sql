-- The threads with findings in a period, and the cost of the rallies that those are about.
WITH found AS (
    SELECT thread_id, rally_id, count() AS n, groupUniqArray(kind) AS names FROM ($findings)
    WHERE thread_id != '' AND ts < {until:DateTime64(3, 'UTC')} AND (ts >= {since:DateTime64(3, 'UTC')} OR ended_at >= {since:DateTime64(3, 'UTC')})
    GROUP BY thread_id, rally_id
),
costs AS (
    SELECT thread_id, rally_id, thread_name, house_name, cost_usd FROM rallies WHERE started_at >= subtractDays({since:DateTime64(3, 'UTC')}, 1) AND started_at < {until:DateTime64(3, 'UTC')}
)
SELECT thread_id, max(thread_name) AS name, max(house_name) AS house, sum(n) AS times, countIf(rally_id != '') AS rallies,
    sum(cost_usd) AS usd, arraySort(groupUniqArrayArray(names)) AS kinds
FROM found LEFT JOIN costs USING (thread_id, rally_id)
GROUP BY thread_id ORDER BY times DESC, usd DESC NULLS LAST, thread_id
