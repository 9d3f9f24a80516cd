-- Every table that holds or derives from records, whichever migration made it.
SELECT
    table AS name, table || '_local' IN (SELECT name FROM system.tables WHERE database = currentDatabase()) AS sharded,
    groupArray(column) AS columns,
    if(has(columns, 'until'), 'until', argMinIf(column, position, startsWith(type, 'Date'))) AS time
FROM (
    SELECT table, name AS column, type, position FROM system.columns
    WHERE database = currentDatabase() AND match(table, '^(stored|derived)_') AND NOT endsWith(table, '_local') AND default_kind != 'ALIAS'
)
GROUP BY table ORDER BY table
