-- A row of arbe's tables is dated by its export, which may be long after the rest.
SELECT (SELECT ts FROM stored_events WHERE source != 'postgres' ORDER BY ts LIMIT 1),
    (SELECT ts FROM stored_events WHERE source != 'postgres' ORDER BY ts DESC LIMIT 1)
