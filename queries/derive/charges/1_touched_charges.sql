-- keep: touched_charges
-- after: coverage/3_write_reconsidered threads/12_write_traces
-- The traces, and the charges with none, that must be weighed again.
SELECT charge_key FROM stored_charges WHERE round > {settled:UInt64}
UNION DISTINCT
SELECT trace_id FROM derived_traces WHERE round > {settled:UInt64}
UNION DISTINCT
SELECT charge_key FROM derived_reconsidered WHERE round > {settled:UInt64} AND charge_key != ''
