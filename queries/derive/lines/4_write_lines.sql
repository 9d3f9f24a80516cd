-- replace: derived_lines
-- needs: nearby_lines
-- A step of its own, since the difference of a large SELECT takes twice as long to plan.
SELECT * FROM linked_lines;

SELECT * FROM derived_lines FINAL
WHERE toStartOfMinute(ts) IN (SELECT toStartOfMinute(ts) FROM nearby_lines) AND slot IN touched_slots
