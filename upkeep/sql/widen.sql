-- One step towards a scope that can be derived on its own: every name that its events have, and every event that has one of its names.
INSERT INTO upkeep_staged
SELECT DISTINCT 'name', name, {job:UInt64} FROM ($NAMED) ARRAY JOIN names AS name
WHERE event_id IN (SELECT event_id FROM upkeep_events WHERE round = {job:UInt64})
    AND name != '' AND name NOT IN (SELECT data FROM upkeep_staged WHERE round = {job:UInt64} AND kind = 'name');

INSERT INTO upkeep_events
SELECT DISTINCT ts, event_id, 'related', {job:UInt64} FROM ($NAMED)
WHERE (arrayExists(name -> name IN (SELECT data FROM upkeep_staged WHERE round = {job:UInt64} AND kind = 'name'), names)
        OR event_id IN (SELECT event_id FROM upkeep_events WHERE round = {job:UInt64}))
    AND (ts, event_id) NOT IN (SELECT ts, event_id FROM upkeep_events WHERE round = {job:UInt64})
