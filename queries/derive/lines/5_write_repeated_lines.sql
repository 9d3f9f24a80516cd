-- append: derived_repeats
-- needs: touched_slots
-- A line with no time of its own keeps that of the oldest file that had it.
SELECT ts, event_id FROM stored_untimed
WHERE event_id IN (SELECT event_id FROM stored_untimed WHERE round > {settled:UInt64})
QUALIFY ts > min(ts) OVER (PARTITION BY event_id)
