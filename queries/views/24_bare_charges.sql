CREATE OR REPLACE VIEW bare_charges (
    $charge_columns
) AS
SELECT ts, trace_id, rally_id, thread_id, source, seam, key_source, model, input_tokens, output_tokens, cost_usd, agent_id, event_id
FROM derived_charges FINAL WHERE counts
COMMENT 'charges without the house, which takes a join with every thread'
