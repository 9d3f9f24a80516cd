-- Notes the events that the job's leads may point to. Which of them go is for the marks to say.
INSERT INTO upkeep_events
WITH
    leads AS (SELECT data FROM upkeep_staged WHERE round = {job:UInt64} AND kind = 'lead'),
    near_chats AS (SELECT intDiv(toInt64(data), 1000) + step FROM upkeep_staged ARRAY JOIN [-3, -2, -1, 0, 1] AS step WHERE round = {job:UInt64} AND kind = 'chat')
SELECT DISTINCT ts, event_id, 'suspect', {job:UInt64} FROM stored_events
WHERE ts BETWEEN fromUnixTimestamp64Milli({since:Int64}, 'UTC') AND fromUnixTimestamp64Milli({until:Int64}, 'UTC') AND (
    thread_id IN leads OR trace_id IN leads OR agent_id IN leads OR toString(reinterpretAsFixedString(invocation_id)) IN leads
    OR attrs['house_id'] IN leads OR attrs['bot'] IN leads OR attrs['id'] IN leads
    OR (stored_events.kind = 'invocation' AND toInt64(toUnixTimestamp(ts)) IN near_chats)
    OR ({in_text:Bool} AND arrayExists(id -> lower(id) IN leads, extractAll(record, '[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}'))))
