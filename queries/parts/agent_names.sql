-- The ids of the agents that have names, and those names.
SELECT (groupArray(id), groupArray(name)) FROM stored_rows FINAL WHERE kind = 'agents' AND name != ''
