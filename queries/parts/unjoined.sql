-- The sources do not join on a day of the period, or on the last day that there is. For a thread or trace, only its own days count.
SELECT day FROM ($unjoined_days)
WHERE day BETWEEN least(toDate($SINCE), (SELECT toDate(max(ts)) FROM derived_spend)) AND toDate($LAST)
    AND ($PLATFORM OR has((SELECT groupUniqArray(toDate(ts)) FROM derived_spend WHERE NOT $PLATFORM AND $TRACES), day))
