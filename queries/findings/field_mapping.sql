-- Almost no trace matches across sources. It stands in for the findings on each trace, and ends after its last day.
-- severity: error
-- advice: rallylog is probably reading the wrong field for the trace id. Compare `raw` in the evidence, set the right name under [mapping] in rallylog.toml, and import into a new data directory.
WITH days AS (
    SELECT day, groupArray(sources) AS pairs, min(since) AS first_at, max(until) AS last_at, any(evidence) AS examples,
        day - row_number() OVER (ORDER BY day) AS run
    FROM unjoined_days GROUP BY day
)
SELECT min(first_at) AS ts, if(toDate(max(last_at)) < (SELECT toDate(max(ts)) FROM derived_spend), max(last_at), NULL) AS ended_at, argMin(examples, day) AS evidence,
    concat('Almost no trace matches between ', arrayStringConcat(arraySort(groupUniqArrayArray(pairs)), ', or ')) AS summary
FROM days GROUP BY run
