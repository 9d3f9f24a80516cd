ALTER TABLE derived_rallies ADD COLUMN IF NOT EXISTS early Bool COMMENT 'Written ahead of its lines and charges, so their absence shows nothing';
