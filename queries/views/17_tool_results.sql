CREATE OR REPLACE VIEW tool_results (
    ts DateTime64(3, 'UTC') COMMENT 'When the tool returned',
    thread_id String COMMENT 'Its thread',
    tool LowCardinality(String) COMMENT 'The tool''s name',
    failed Bool COMMENT 'The result was an error',
    error String COMMENT 'The first 200 characters of that error',
    position UInt32 COMMENT 'Orders the results of a thread that share a ts',
    event_id UUID COMMENT 'The entry in events'
) AS
SELECT ts, thread_id, tool, failed, error, ordinal AS position, event_id FROM stored_tool_results FINAL
COMMENT 'One row per pi.tool_result'
