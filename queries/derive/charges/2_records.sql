-- keep: records
-- needs: touched_charges
SELECT * EXCEPT round FROM stored_charges FINAL WHERE charge_key IN touched_charges
