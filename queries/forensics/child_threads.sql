-- The threads that a rally's entries name or that share its traces, and then all that its thread fathered too.
SELECT groupUniqArrayIf(id, certain), groupUniqArray(id) FROM (
    SELECT arrayJoin({named:Array(String)}) AS id, true AS certain
    UNION ALL
    SELECT thread_id, true FROM derived_traces FINAL WHERE trace_id IN {traces:Array(String)}
    UNION ALL
    SELECT id, false FROM stored_rows FINAL WHERE kind = 'threads' AND parent_id = {thread:String}
)
WHERE id != {thread:String}
