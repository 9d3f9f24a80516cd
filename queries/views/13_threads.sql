CREATE OR REPLACE VIEW threads (
    thread_id String COMMENT 'The thread',
    name String COMMENT 'Its name',
    house_id String COMMENT 'Its house',
    house_name String COMMENT 'That house''s name',
    parent_thread_id String COMMENT 'The thread that started it, or empty'
) AS
SELECT t.id AS thread_id, t.name AS name, t.house_id AS house_id, h.name AS house_name, t.parent_id AS parent_thread_id
FROM (SELECT * FROM stored_rows FINAL WHERE kind = 'threads') AS t
ANY LEFT JOIN (SELECT id, name FROM stored_rows FINAL WHERE kind = 'houses') AS h ON t.house_id = h.id
COMMENT 'One row per thread that arbe''s threads table has shown, as it was last seen'
