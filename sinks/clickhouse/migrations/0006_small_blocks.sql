-- A live round reads a granule for each of its traces and threads, in every part. Each then has compressed blocks of its own.
ALTER TABLE stored_entries MODIFY SETTING min_compress_block_size = 4096;
ALTER TABLE stored_charges MODIFY SETTING min_compress_block_size = 4096;
ALTER TABLE stored_mentions MODIFY SETTING min_compress_block_size = 4096;
ALTER TABLE derived_courses MODIFY SETTING min_compress_block_size = 4096;
ALTER TABLE derived_traces MODIFY SETTING min_compress_block_size = 4096;
ALTER TABLE derived_shares MODIFY SETTING min_compress_block_size = 4096;
