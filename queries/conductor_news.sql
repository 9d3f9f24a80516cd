-- title: The conductor's other lines
-- description: The latest lines that are not sweeps, such as freezes and dead connections.
-- param: limit = 50 -- most rows
SELECT ts, level, message FROM events
WHERE (ts, event_id) IN (
    SELECT ts, event_id FROM conductor_lines
    WHERE kind != 'reconcile' AND ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    ORDER BY ts DESC, event_id LIMIT {limit:UInt32})
ORDER BY ts DESC, event_id
