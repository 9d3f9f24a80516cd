-- title: Tool calls and errors by tool
-- description: How often each tool ran and failed, and its latest error.
-- param: thread = '' -- only this thread
SELECT tool, count() AS calls, countIf(failed) AS errors, round(100 * errors / calls, 1) AS error_percent, argMaxIf(error, ts, failed) AS last_error
FROM tool_results
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY tool
ORDER BY calls DESC, tool
