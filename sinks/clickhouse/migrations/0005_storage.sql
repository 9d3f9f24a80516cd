-- raw may hold the byte FF in place of its quotation of message.
ALTER TABLE stored_events ADD COLUMN IF NOT EXISTS record String ALIAS replaceOne(raw, '\xFF',
    replaceAll(replaceAll(replaceAll(replaceAll(replaceAll(message, '\\', '\\\\'), '"', '\\"'), '\n', '\\n'), '\r', '\\r'), '\t', '\\t'))
    COMMENT 'raw as it came';

ALTER TABLE stored_entries MODIFY COLUMN entry_id CODEC(ZSTD(1));

-- These are parts of the findings' SQL, and no longer views.
DROP VIEW IF EXISTS rally_faults;
DROP VIEW IF EXISTS unjoined_days;
DROP VIEW IF EXISTS trace_faults;
DROP VIEW IF EXISTS worker_troubles;
DROP VIEW IF EXISTS rally_rests;
