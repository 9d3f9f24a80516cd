-- A trace's events, with those of its rally that belong to no trace, such as the chat.
SELECT * FROM (
    SELECT * FROM transcript WHERE trace_id = {trace:String}
    UNION ALL
    SELECT * FROM transcript WHERE {rally:String} != '' AND rally_id = {rally:String} AND thread_id = {thread:String} AND trace_id = ''
)
ORDER BY ts, source != 'stream', source, position
