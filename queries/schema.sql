-- title: The views and their columns
-- description: What each view and column means.
-- param: view = '' -- only this view
SELECT t.name AS view, t.comment AS one_row, c.name AS column, type, c.comment AS meaning
FROM system.columns AS c JOIN system.tables AS t ON c.database = t.database AND c.table = t.name
WHERE c.database = currentDatabase() AND t.database = currentDatabase() AND engine = 'View' AND NOT endsWith(t.name, '_local') AND ({view:String} = '' OR t.name = {view:String})
ORDER BY view, position
