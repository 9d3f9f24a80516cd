-- The keys of the Tether sessions that start with a prefix, or only those whose id it is.
SELECT DISTINCT session_key AS id FROM derived_tether_sessions WHERE startsWith(session_key, {prefix:String})
QUALIFY (session_id = {prefix:String}) = max(session_id = {prefix:String}) OVER ()
ORDER BY id LIMIT 6
