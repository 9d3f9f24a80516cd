-- The ids that start with a prefix. An exact match sorts first, and one as long as a UUID is looked up by its index.
SELECT DISTINCT rally_id AS id FROM derived_rallies FINAL
WHERE (length({prefix:String}) = 36 AND rally_id = {prefix:String}) OR (length({prefix:String}) != 36 AND startsWith(rally_id, {prefix:String}))
ORDER BY id LIMIT 6
