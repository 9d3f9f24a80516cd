-- A rally's events, and the unlinked lines that may be its own.
SELECT * FROM (
    SELECT * FROM transcript WHERE rally_id = {rally:String} AND thread_id = {thread:String}
    UNION ALL
    SELECT * REPLACE ('candidate' AS link) FROM transcript WHERE (ts, event_id) IN (
        SELECT ts, event_id FROM derived_lines FINAL
        WHERE ts BETWEEN subtractSeconds({since:DateTime64(3, 'UTC')}, 5) AND addHours({since:DateTime64(3, 'UTC')}, 1) AND {since:DateTime64(3, 'UTC')} BETWEEN chat_since AND chat_until)
)
ORDER BY ts, source != 'stream', source, position
