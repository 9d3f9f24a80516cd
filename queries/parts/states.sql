-- The threads or workflow_runs table has been seen.
SELECT 1 FROM stored_notable WHERE source = 'postgres' AND kind IN ('threads', 'workflow_runs')
