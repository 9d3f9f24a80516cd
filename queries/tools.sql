-- title: Tool calls and errors by tool
-- description: How often each tool ran and failed, and its latest error.
SELECT
    attrs['tool'] AS tool, count() AS calls, countIf(attrs['is_error'] = 'true') AS errors, round(100 * errors / calls, 1) AS error_percent,
    argMaxIf(leftUTF8(message, 200), ts, attrs['is_error'] = 'true') AS last_error
FROM events
WHERE kind = 'pi.tool_result' AND ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
GROUP BY tool
ORDER BY calls DESC, tool
