-- The events for which $CHOSEN holds, each with all that its pack had.
SELECT
    reinterpretAsFixedString(event_id), toUnixTimestamp64Milli(ts), toString(source), toString(kind), toString(level),
    trace_id, thread_id, agent_id, message, record, entry_id, if(source = 'stream', entry_position, position), if(source = 'stream', entry_ordinal, ordinal) AS place,
    reinterpretAsFixedString(invocation_id), invoked_ms, flags, detail, CAST(mapKeys(attrs), 'Array(String)'), mapValues(attrs)
FROM (SELECT *, record FROM stored_events FINAL WHERE ($CHOSEN) AND ($AMONG)) AS e
ANY LEFT JOIN (
    SELECT ts, event_id, entry_id, position AS entry_position, toUInt32(version) AS entry_ordinal, toInt64(0) AS invoked_ms FROM stored_entries FINAL WHERE $CHOSEN
    UNION ALL
    SELECT ts, event_id, '', 0, 0, toUnixTimestamp64Milli(invoked_at) FROM stored_lines FINAL WHERE notEmpty(invocation_id) AND ($CHOSEN)
) AS rest USING (ts, event_id)
$ORDER
SETTINGS max_block_size = 4096, max_bytes_before_external_sort = 500000000, max_bytes_before_external_join = 1000000000
