-- replace: derived_coverage
-- Last, so that the views never count a record as missing while it is still being derived.
SELECT * FROM stretches;

SELECT * FROM derived_coverage FINAL
