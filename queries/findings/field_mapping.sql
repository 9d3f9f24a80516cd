-- Almost no trace matches across sources. It stands in for the findings on each trace, and ends after its last day.
-- severity: error
-- advice: rallylog is probably reading the wrong field for the trace id. Compare `raw` in the evidence, set the right name under [mapping] in rallylog.toml, and run `rallylog reparse`.
-- needs: unjoined
WITH days AS (
    SELECT day, groupArray(sources) AS pairs, min(since) AS first_at, max(until) AS last_at, any(examples) AS some_examples,
        day - row_number() OVER (ORDER BY day) AS run
    FROM ($unjoined_days)
    -- A run of such days may reach any distance from the period, but most periods have none.
    WHERE $PLATFORM AND (SELECT count() FROM ($unjoined)) > 0
    GROUP BY day
)
SELECT min(first_at) AS ts, if(toDate(max(last_at)) < (SELECT toDate(max(ts)) FROM derived_spend), max(last_at), NULL) AS ended_at, argMin(some_examples, day) AS evidence,
    concat('Almost no trace matches between ', arrayStringConcat(arraySort(groupUniqArrayArray(pairs)), ', or ')) AS summary
FROM days GROUP BY run
