SELECT rally_id, thread_id, thread_name, house_name, started_at, ended_at, outcome, replies, tool_calls, tool_errors,
    cost_usd, unpriced_replies, overlapped, trace_ids
FROM rallies WHERE rally_id = {rally:String} AND ({thread:String} = '' OR thread_id = {thread:String})
