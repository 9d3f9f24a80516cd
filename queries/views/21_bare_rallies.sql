CREATE OR REPLACE VIEW bare_rallies (
    $rally_columns
) AS
WITH $covers
SELECT $rally_values
FROM derived_rallies AS r FINAL
COMMENT 'rallies without the house and the names, which take a join with every thread'
