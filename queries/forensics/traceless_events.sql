-- The events of a trace's rally that belong to no trace, such as the chat.
SELECT * FROM transcript WHERE rally_id = {rally:String} AND thread_id = {thread:String} AND trace_id = ''
