-- What else bears on a thread in a period: its rows in the tables, the conductor's news, and worker troubles that no rally claims.
SELECT * FROM transcript WHERE ts BETWEEN {since:DateTime64(3, 'UTC')} AND {until:DateTime64(3, 'UTC')} AND rally_id = '' AND (ts, event_id) IN (
    SELECT ts, event_id FROM stored_notable
    WHERE ts BETWEEN {since:DateTime64(3, 'UTC')} AND {until:DateTime64(3, 'UTC')}
        AND (thread_id = {thread:String} OR (thread_id = '' AND source != 'postgres' AND (kind != 'reconcile' OR attrs['emitted'] != '0')))
    ORDER BY ts, event_id LIMIT 50)
ORDER BY ts, source != 'stream', source, position
