-- replace: derived_stretches
-- needs: touched_sources
-- One row per longest stretch that some capture covers and no gap cuts.
WITH edges AS (
    SELECT source, with_ids, edge.1 AS at, sum(edge.2 * gap) AS gap_step, sumMap([how], [toInt64(edge.2 * (1 - gap))]) AS cover_steps
    FROM stored_spans FINAL
    ARRAY JOIN if(anonymous, [false], [false, true]) AS with_ids
    ARRAY JOIN [(since, 1), (addMilliseconds(until, 1), -1)] AS edge
    WHERE source IN touched_sources AND until >= since
    GROUP BY source, with_ids, at
),
segments AS (
    SELECT
        source, with_ids, at,
        lead(at) OVER (PARTITION BY source, with_ids ORDER BY at) AS next_at,
        (sumMap(cover_steps) OVER so_far).1 AS hows,
        notEmpty(hows) AND sum(gap_step) OVER so_far = 0 AS covered
    FROM edges
    WINDOW so_far AS (PARTITION BY source, with_ids ORDER BY at ROWS UNBOUNDED PRECEDING)
),
runs AS (
    SELECT *, countIf(NOT covered) OVER (PARTITION BY source, with_ids ORDER BY at ROWS UNBOUNDED PRECEDING) AS run
    FROM segments
)
SELECT source, with_ids, min(at) AS since, subtractMilliseconds(max(next_at), 1) AS until,
    arrayStringConcat(arraySort(groupUniqArrayArray(hows)), '+') AS how
FROM runs WHERE covered
GROUP BY source, with_ids, run;

SELECT * FROM derived_stretches FINAL WHERE source IN touched_sources
