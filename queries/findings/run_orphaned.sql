-- A detached run lost its session in the sandbox.
-- severity: error
-- advice: The sandbox stopped or lost its runner. Import its arbe-pi-runner.log and pi-run.log with --source sandbox to see why, and start the run again.
SELECT 'The detached run was orphaned' AS summary
FROM ($rally_faults) WHERE fault = 'run_orphaned'
