-- The ids of the houses, and their names.
SELECT (groupArray(id), groupArray(name)) FROM stored_rows FINAL WHERE kind = 'houses'
