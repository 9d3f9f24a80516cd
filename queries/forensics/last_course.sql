-- A thread's last rally as of a time, from a table that has no later entries.
SELECT rally_id, started_at, ended_at, if(due_at > {until:DateTime64(3, 'UTC')}, 'running', toString(outcome)) AS outcome_then, toUInt32(replies), toUInt32(tool_calls), toUInt32(tool_errors)
FROM $COURSES WHERE thread_id = {thread:String}
ORDER BY started_at DESC, position DESC LIMIT 1
