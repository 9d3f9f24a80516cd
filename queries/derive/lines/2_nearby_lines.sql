-- keep: nearby_lines
-- needs: touched_slots
-- The lines in and beside the touched slots. Those with no ids stand only where no capture with ids saw that time.
WITH lines AS (
    SELECT * FROM stored_lines FINAL WHERE slot IN (SELECT toUInt32(slot + step) FROM touched_slots ARRAY JOIN [-1, 0, 1] AS step)
),
anonymous AS (
    SELECT toString(lines.source) AS source, event_id, ts, addMilliseconds(ts, 999 * bitTest(flags, 3)) AS latest FROM lines WHERE bitTest(flags, 0)
),
displaced AS (
    SELECT event_id
    FROM anonymous ASOF LEFT JOIN (SELECT * FROM derived_stretches FINAL WHERE with_ids) AS s ON anonymous.source = s.source AND latest >= since
    -- Inside a gap, the capture with ids may still have caught that second.
    WHERE ts <= until OR toStartOfSecond(ts) IN (SELECT toStartOfSecond(ts) FROM lines WHERE kind = 'invocation' AND NOT bitTest(flags, 0))
)
SELECT * EXCEPT round, event_id NOT IN displaced AS stands FROM lines
