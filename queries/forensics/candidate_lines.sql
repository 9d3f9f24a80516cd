-- The unlinked lines that may be a rally's own, and the times that they lie between.
SELECT groupArray(toString(event_id)), min(ts), max(ts) FROM derived_lines FINAL
WHERE ts BETWEEN subtractSeconds({since:DateTime64(3, 'UTC')}, 5) AND addHours({since:DateTime64(3, 'UTC')}, 1) AND {since:DateTime64(3, 'UTC')} BETWEEN chat_since AND chat_until
