-- The unlinked lines that may be a rally's own.
SELECT * REPLACE ('candidate' AS link) FROM transcript WHERE (ts, event_id) IN (
    SELECT ts, event_id FROM derived_lines FINAL
    WHERE ts BETWEEN subtractSeconds({since:DateTime64(3, 'UTC')}, 5) AND addHours({since:DateTime64(3, 'UTC')}, 1) AND {since:DateTime64(3, 'UTC')} BETWEEN chat_since AND chat_until)
