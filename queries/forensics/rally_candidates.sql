SELECT * REPLACE ('candidate' AS link) FROM transcript
WHERE ts BETWEEN {first:DateTime64(3, 'UTC')} AND {last:DateTime64(3, 'UTC')} AND event_id IN {lines:Array(UUID)}
