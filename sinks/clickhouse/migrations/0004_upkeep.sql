-- What erasure, retention and reparsing keep. In these tables, round is the number of a job.

CREATE TABLE IF NOT EXISTS upkeep_marks (kind LowCardinality(String), data String, round UInt64)
ENGINE = ReplacingMergeTree ORDER BY (kind, data) SETTINGS $DURABLE
COMMENT 'What must not be stored again: the hash of each erased id, and the time of each erased chat';

CREATE TABLE IF NOT EXISTS upkeep_retention (
    set_at DateTime64(6, 'UTC') DEFAULT now64(6), text_days UInt32, all_days UInt32, applied_on Date
) ENGINE = ReplacingMergeTree(set_at) ORDER BY tuple() SETTINGS $DURABLE
COMMENT 'The latest row says how long text and figures are kept. 0 is for ever';

CREATE TABLE IF NOT EXISTS upkeep_jobs (round UInt64, done UInt8, what String, at DateTime('UTC') DEFAULT now())
ENGINE = ReplacingMergeTree(done) ORDER BY round SETTINGS $DURABLE
COMMENT 'Each rewrite of stored events. One that is not done is staged in full, and whoever loads next finishes it';

CREATE TABLE IF NOT EXISTS upkeep_staged (kind LowCardinality(String), data String, round UInt64)
ENGINE = MergeTree ORDER BY (round, kind) SETTINGS $DURABLE
COMMENT 'The ids that the job under way concerns, and the packs that it will load. Empty between jobs';

CREATE TABLE IF NOT EXISTS upkeep_events (ts DateTime64(3, 'UTC'), event_id UUID, kind LowCardinality(String), round UInt64)
ENGINE = MergeTree ORDER BY (ts, event_id) SETTINGS $DURABLE
COMMENT 'The events that the job under way concerns. Empty between jobs';
