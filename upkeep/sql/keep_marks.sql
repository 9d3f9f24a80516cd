INSERT INTO upkeep_marks
SELECT substring(kind, length('$PREFIX') + 1), data, round FROM upkeep_staged WHERE round = {job:UInt64} AND startsWith(kind, '$PREFIX')
