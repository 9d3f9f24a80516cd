-- keep: touched_runs
-- A root session is derived again as a whole, with its children.
SELECT DISTINCT trace_id FROM stored_standalone WHERE round > {settled:UInt64} AND source = 'tether'
