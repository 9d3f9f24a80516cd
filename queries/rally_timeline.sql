-- title: One rally's timeline
-- description: Every event of a rally, from all sources, in order.
-- param: rally -- the rally's id
SELECT ts, dateDiff('millisecond', min(ts) OVER (), ts) AS offset_ms, source, kind, link, trace_id, attrs['cost_usd'] AS cost_usd, message
FROM timeline
WHERE rally_id = {rally:String}
ORDER BY ts, source != 'stream', source, position, event_id
