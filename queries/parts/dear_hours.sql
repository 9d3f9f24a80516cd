-- The hours of the period that may be a jump, as far as the 26 hours before it tell. With 13 dear hours in its past, the median is dear too.
WITH some_charges AS (
    SELECT * FROM charges WHERE ts >= subtractHours($SINCE, 26) AND ts < addHours($UNTIL, 1) AND ($PLATFORM OR $THREADS)
)
SELECT thread, house, length(past) < 24 AS short_past
FROM ($spent_hours)
WHERE spent * 2 >= 1 AND addHours(hour, 1) >= $SINCE AND since < $UNTIL AND arrayCount(usd -> usd * 5 > spent, past) < 13 AND (house = '' OR $PLATFORM)
