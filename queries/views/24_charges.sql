CREATE OR REPLACE VIEW charges (
    $charge_columns,
    house_id String COMMENT 'The house that the record names, else that of its thread, or empty',
    house_name String COMMENT 'From the houses table, or empty'
) AS
WITH ($house_names) AS names
SELECT ts, trace_id, rally_id, thread_id, source, seam, key_source, model, input_tokens, output_tokens, cost_usd, agent_id, event_id,
    if(c.house_id = '', t.house_id, toString(c.house_id)) AS house_id, transform(house_id, names.1, names.2, '') AS house_name
FROM derived_charges AS c FINAL
ANY LEFT JOIN (SELECT id, house_id FROM stored_rows FINAL WHERE kind = 'threads') AS t ON thread_id = id
WHERE counts
COMMENT 'One row per real charge, from the side that counts for its trace. Sum this for a total'
