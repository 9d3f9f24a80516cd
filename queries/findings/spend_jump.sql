-- A thread or house spent five times its usual in an hour, and at least $0.50 more. Its usual is the
-- median of its last 24 hours with any spend, of which there must be three.
-- severity: warning
-- advice: `rallylog query dearest_rallies` for that hour shows where it went: look for bots in a loop, a dearer model or a grown context.
-- needs: dear_hours
WITH (SELECT (groupUniqArrayIf(thread, thread != ''), groupUniqArrayIf(house, house != ''), groupUniqArrayIf(house, house != '' AND short_past)) FROM ($dear_hours)) AS suspects,
-- Most houses that pause have their 24 hours within a week. Only one that does not has all of its past read.
(
    SELECT if(count() = length(suspects.3), least(minOrNull(first_hour), subtractHours($SINCE, 27)), $BEGINNING) FROM (
        SELECT arraySort(groupUniqArray(toStartOfHour(ts)))[-24] AS first_hour FROM charges
        WHERE notEmpty(suspects.3) AND ts >= subtractDays($SINCE, 7) AND ts < subtractHours($SINCE, 2) AND cost_usd > 0
        GROUP BY if(house_name = '', house_id, house_name) AS house HAVING has(suspects.3, house) AND first_hour > 0)
) AS past_from,
some_charges AS (
    SELECT * FROM charges
    WHERE ts < addHours($UNTIL, 1) AND ((notEmpty(suspects.1) AND has(suspects.1, thread_id)) OR (notEmpty(suspects.2) AND ts >= greatest(past_from, $BEGINNING)))
),
arrayReduce('quantileExactLow(0.5)', past) AS usual
SELECT since AS ts, toDateTime64(addHours(hour, 1), 3, 'UTC') AS ended_at, thread AS thread_id, [dearest_charge] AS evidence,
    concat(if(thread = '', concat('The house ', house), 'The thread'), ' spent $', toString(round(spent, 4)), ' in an hour, against its usual $', toString(round(usual, 4))) AS summary
FROM ($spent_hours)
WHERE length(past) >= 3 AND spent >= 5 * usual AND (spent - usual) * 2 >= 1 AND (has(suspects.1, thread) OR has(suspects.2, house))
