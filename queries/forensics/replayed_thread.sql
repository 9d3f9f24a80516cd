-- Stands in for touched_threads, to derive one thread from the last resting point before a time.
SELECT {thread:String} AS thread_id, toUInt64(0x100000000) AS thread_key, max(started_at) AS resume_at, false AS far_back
FROM derived_courses AS c FINAL WHERE c.thread_id = {thread:String} AND self_contained AND started_at <= {until:DateTime64(3, 'UTC')}
