SELECT (SELECT max(ts) FROM stored_entries WHERE thread_id = {thread:String}) AS last_entry_at,
    (SELECT max(until) FROM stored_spans WHERE source = 'stream' AND thread_id = {thread:String} AND NOT gap) AS complete_at
