-- The sandboxes table has been seen.
SELECT 1 FROM stored_notable WHERE source = 'postgres' AND kind = 'sandboxes'
