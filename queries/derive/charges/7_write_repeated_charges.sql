-- append: derived_repeats
-- needs: touched_charges
SELECT ts, event_id FROM weighed_charges WHERE repeated
