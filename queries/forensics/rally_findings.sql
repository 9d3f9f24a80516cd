-- The findings on a rally, and those on its thread or on the whole platform that were in force while it ran.
SELECT ts, ended_at, kind, severity, summary, advice, toBool(rally_id != '') AS on_rally FROM ($findings)
WHERE thread_id IN ({thread:String}, '') AND ts <= {at:DateTime64(3, 'UTC')} AND multiIf(
    rally_id != '' AND kind != 'tool_failing', rally_id = {rally:String},
    thread_id != '', ifNull(ended_at >= {since:DateTime64(3, 'UTC')}, true),
    trace_id = '' AND ts <= {until:DateTime64(3, 'UTC')} AND (ts >= {since:DateTime64(3, 'UTC')} OR ifNull(ended_at >= {since:DateTime64(3, 'UTC')}, kind IN ('conductor_down', 'coverage_gap', 'field_mapping', 'ledger_stopped', 'postgres_connection_dead'))))
ORDER BY rally_id = '', ts LIMIT 20
