-- keep: touched_charges
-- The traces, and the charges with none, that must be weighed again.
SELECT charge_key FROM stored_charges WHERE round > {settled:UInt64}
UNION DISTINCT
SELECT trace_id FROM derived_traces WHERE round > {settled:UInt64}
UNION DISTINCT
SELECT charge_key FROM reconsidered WHERE charge_key != ''
