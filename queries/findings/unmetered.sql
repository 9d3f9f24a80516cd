-- A trace has a reply, and no charge on either side.
-- severity: error
-- advice: The server that answered runs code from before metering. Deploy the current worker.
SELECT 'A bot replied, and nothing was charged' AS summary
FROM ($trace_faults) WHERE status = 'unmetered'
