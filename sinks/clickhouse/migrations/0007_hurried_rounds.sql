ALTER TABLE derived_rallies ADD COLUMN IF NOT EXISTS early Bool COMMENT 'Written ahead of its lines and charges, so their absence shows nothing';

-- One entry for each part, so that a live round passes over the parts that hold nothing recent.
ALTER TABLE stored_entries ADD INDEX IF NOT EXISTS by_time ts TYPE minmax GRANULARITY 1000000;
ALTER TABLE stored_entries MATERIALIZE INDEX by_time;
ALTER TABLE derived_courses ADD INDEX IF NOT EXISTS by_time started_at TYPE minmax GRANULARITY 1000000;
ALTER TABLE derived_courses MATERIALIZE INDEX by_time;
