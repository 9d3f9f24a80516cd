CREATE OR REPLACE VIEW threads (
    thread_id String COMMENT 'The thread',
    name String COMMENT 'Its name',
    house_id String COMMENT 'Its house',
    house_name String COMMENT 'That house''s name',
    parent_thread_id String COMMENT 'The thread that started it, or empty'
) AS
WITH ($house_names) AS names
SELECT id AS thread_id, name, house_id, transform(house_id, names.1, names.2, '') AS house_name, parent_id AS parent_thread_id
FROM stored_rows FINAL WHERE kind = 'threads'
COMMENT 'One row per thread that arbe''s threads table has shown, as it was last seen'
