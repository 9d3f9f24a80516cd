-- title: How well the sources join
-- description: Many unknown verdicts, unlinked lines or lone traces point to a missing capture, or to a wrong guess about arbe's field names.
WITH lines AS (
    SELECT trace_id, link, toString(verdict) AS verdict FROM gate_verdicts WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    UNION ALL
    SELECT trace_id, link, '' FROM turns WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
),
traces AS (
    SELECT trace_id, rally_id != '' AS in_stream, ledger_rows > 0 AS in_ledger, posthog_rows > 0 AS in_posthog
    FROM spend WHERE ts >= subtractMinutes({since:DateTime64(3, 'UTC')}, 1) AND ts < {until:DateTime64(3, 'UTC')}
),
log_health AS (
    SELECT countIf(verdict != '') AS gate_lines, countIf(verdict = 'unknown') AS unknown_verdicts, count() AS dispatch_lines, countIf(link = 'none') AS unlinked_lines,
        uniqExactIf(trace_id, trace_id != '' AND link != 'trace' AND trace_id NOT IN (SELECT trace_id FROM traces WHERE NOT in_stream)) AS only_in_logs
    FROM lines
),
trace_health AS (
    WITH trace_id NOT IN (SELECT trace_id FROM lines) AND in_stream + in_ledger + in_posthog = 1 AS alone
    SELECT count() AS priced_or_answered, countIf(alone AND in_stream) AS only_in_stream, countIf(alone AND in_ledger) AS only_in_ledger, countIf(alone AND in_posthog) AS only_in_posthog
    FROM traces
)
SELECT gate_lines, unknown_verdicts, dispatch_lines, unlinked_lines, priced_or_answered + only_in_logs AS traces,
    only_in_stream, only_in_logs, only_in_ledger, only_in_posthog
FROM log_health, trace_health
