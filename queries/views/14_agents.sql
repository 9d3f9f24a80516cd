CREATE OR REPLACE VIEW agents (
    agent_id String COMMENT 'The agent',
    name String COMMENT 'Its name in the agents table, or empty',
    is_bot Bool COMMENT 'The agents table says so or, if it lacks this agent, the agent has written a pi.assistant'
) AS
SELECT id AS agent_id, name, is_bot FROM stored_rows FINAL WHERE kind = 'agents'
UNION ALL
SELECT agent_id, '', true FROM stored_repliers FINAL WHERE agent_id NOT IN (SELECT id FROM stored_rows WHERE kind = 'agents')
COMMENT 'One row per agent that is in arbe''s agents table or has replied. Any other author counts as a person'
