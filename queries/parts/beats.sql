-- The wf_conductors table has been seen.
SELECT 1 FROM stored_notable WHERE source = 'postgres' AND kind = 'wf_conductors'
