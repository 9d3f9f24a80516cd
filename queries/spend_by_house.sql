-- title: Spend by house
-- description: Each real charge once, under the house that it names or that its thread is in. It needs the threads table.
-- param: thread = '' -- only this thread
SELECT if(house_id = '', '(unattributed)', if(house_name = '', house_id, house_name)) AS house, house_id,
    sum(c.cost_usd) AS cost_usd, count() AS charges, countIf(c.cost_usd IS NULL) AS unpriced_charges
FROM charges AS c WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY house_id, house_name
ORDER BY cost_usd DESC NULLS LAST, house
