CREATE OR REPLACE VIEW rallies (
    $rally_columns,
    thread_name String COMMENT 'From the threads table, or empty',
    house_id String COMMENT 'The house of its thread, or empty',
    house_name String COMMENT 'From the houses table, or empty',
    author_name String COMMENT 'From the agents table, else author_id',
    bot_names Array(String) COMMENT 'bots, each by its name in the agents table if it has one'
) AS
WITH $covers, ($agent_names) AS names
SELECT
    $rally_values,
    t.name AS thread_name, house_id, house_name,
    transform(author_id, names.1, names.2, author_id) AS author_name, arrayMap(bot -> transform(bot, names.1, names.2, bot), bots) AS bot_names
FROM derived_rallies AS r FINAL
ANY LEFT JOIN threads AS t USING (thread_id)
COMMENT 'One row per rally: a chat, and all that the bots did in answer to it'
