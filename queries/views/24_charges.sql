CREATE OR REPLACE VIEW charges (
    ts DateTime64(3, 'UTC') COMMENT 'When it was charged',
    trace_id String COMMENT 'Its trace, or empty',
    rally_id String COMMENT 'The rally of its trace, or empty',
    thread_id String COMMENT 'The thread of its trace, else the one that it states',
    source LowCardinality(String) COMMENT 'ledger, or posthog where the ledger lacks the trace',
    seam LowCardinality(String) COMMENT 'What it paid for: gate, reply or another',
    key_source LowCardinality(String) COMMENT 'Whose provider key paid',
    model LowCardinality(String) COMMENT 'The model',
    input_tokens Nullable(UInt64) COMMENT 'Tokens sent',
    output_tokens Nullable(UInt64) COMMENT 'Tokens received',
    cost_usd Nullable(Decimal(38, 12)) COMMENT 'Dollars, or NULL if the record has no price',
    agent_id LowCardinality(String) COMMENT 'The agent that the record names',
    event_id UUID COMMENT 'The record in events',
    house_id String COMMENT 'The house that the record names, else that of its thread, or empty',
    house_name String COMMENT 'From the houses table, or empty'
) AS
WITH housed AS (
    SELECT c.* EXCEPT house_id, if(c.house_id = '', threads.house_id, toString(c.house_id)) AS house
    FROM derived_charges AS c FINAL ANY LEFT JOIN threads USING (thread_id)
    WHERE counts
)
SELECT ts, trace_id, rally_id, thread_id, source, seam, key_source, model, input_tokens, output_tokens, cost_usd, agent_id, event_id,
    house AS house_id, name AS house_name
FROM housed ANY LEFT JOIN (SELECT id, name FROM stored_rows FINAL WHERE kind = 'houses') AS houses ON house = id
COMMENT 'One row per real charge, from the side that counts for its trace. Sum this for a total'
