-- All that a loader must know of upkeep as it starts.
SELECT
    assumeNotNull((SELECT min(round) FROM (SELECT round FROM upkeep_jobs GROUP BY round HAVING max(done) = 0))) AS unfinished,
    toBool(assumeNotNull((SELECT count() FROM upkeep_staged) + (SELECT count() FROM upkeep_events))) AS littered,
    toBool(assumeNotNull((SELECT count() FROM upkeep_marks))) AS marked,
    argMax(text_days, set_at), argMax(all_days, set_at), argMax(applied_on, set_at)
FROM upkeep_retention
