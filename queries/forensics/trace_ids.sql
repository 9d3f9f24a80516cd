-- The ids that start with a prefix. An exact match sorts first.
SELECT DISTINCT id FROM (
    SELECT trace_id AS id FROM derived_traces WHERE startsWith(trace_id, {prefix:String})
    UNION ALL
    SELECT charge_key FROM stored_charges WHERE traced AND startsWith(charge_key, {prefix:String})
    UNION ALL
    SELECT trace_id FROM stored_lines WHERE slot IN (SELECT slot FROM stored_mentions WHERE startsWith(id, {prefix:String})) AND startsWith(trace_id, {prefix:String})
    UNION ALL
    SELECT trace_id FROM stored_standalone_traces WHERE startsWith(trace_id, {prefix:String})
) ORDER BY id LIMIT 6
