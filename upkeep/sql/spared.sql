-- What is older than the horizon and stays: a rally, trace or Tether session that goes on past it, since
-- a part of one would look like a fault, and the last that was seen of each row of arbe's tables.
INSERT INTO upkeep_staged
WITH old AS (SELECT DISTINCT rally_id, trace_id FROM timeline WHERE ts < {horizon:DateTime('UTC')}),
alive AS (
    SELECT DISTINCT arrayJoin([rally_id, trace_id]) AS name FROM timeline
    WHERE ts >= {horizon:DateTime('UTC')} AND rally_id IN (SELECT rally_id FROM old WHERE rally_id != '')
    UNION DISTINCT
    SELECT DISTINCT trace_id FROM stored_events
    WHERE ts >= {horizon:DateTime('UTC')} AND trace_id IN (SELECT trace_id FROM old WHERE trace_id != '')
)
SELECT DISTINCT 'name', name, {job:UInt64} FROM old ARRAY JOIN [rally_id, trace_id] AS name
WHERE name != '' AND (rally_id IN (SELECT rally_id FROM old WHERE rally_id != '' AND (rally_id IN alive OR (trace_id != '' AND trace_id IN alive)))
    OR (trace_id != '' AND trace_id IN alive));

INSERT INTO upkeep_events
WITH names AS (SELECT data FROM upkeep_staged WHERE round = {job:UInt64} AND kind = 'name')
SELECT ts, event_id, 'spared', {job:UInt64} FROM timeline WHERE ts < {horizon:DateTime('UTC')} AND (rally_id IN names OR trace_id IN names)
UNION ALL
SELECT max(ts), argMax(event_id, ts), 'row', {job:UInt64} FROM stored_notable WHERE source = 'postgres'
GROUP BY stored_notable.kind, attrs['id']
HAVING argMax(attrs['row_gone'] != 'true' AND attrs['state'] NOT IN ('completed', 'failed', 'cancelled'), ts);

INSERT INTO upkeep_staged
SELECT DISTINCT 'row', attrs['id'], {job:UInt64} FROM stored_notable
WHERE source = 'postgres' AND event_id IN (SELECT event_id FROM upkeep_events WHERE round = {job:UInt64} AND kind = 'row')
