-- A derived table with a deleted column is kept by difference. Its key holds
-- whatever later steps follow, so that a retired row still shows what it used to point to.

CREATE TABLE IF NOT EXISTS derived_entries (
    ts DateTime64(3, 'UTC'), event_id UUID CODEC(NONE), thread_id LowCardinality(String), rally_id String, trace_id String,
    link LowCardinality(String), position UInt32, round UInt64,
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_rally rally_id TYPE bloom_filter(0.001),
    INDEX by_trace trace_id TYPE bloom_filter(0.001)
) ENGINE = ReplacingMergeTree(round) ORDER BY (ts, event_id) SETTINGS $DURABLE, index_granularity = 2048
COMMENT 'The rally of each stream entry';

CREATE TABLE IF NOT EXISTS derived_courses (
    thread_id String, started_at DateTime64(3, 'UTC'), rally_id String,
    position UInt32 COMMENT 'Orders rallies that start at the same time',
    ended_at DateTime64(3, 'UTC'),
    outcome LowCardinality(String) COMMENT 'What it comes to if nothing more arrives by due_at',
    due_at DateTime64(3, 'UTC'),
    replies UInt32, tool_calls UInt32, tool_errors UInt32, bots Array(String), trace_ids Array(String),
    estimated_usd Nullable(Decimal(38, 12)), overlapped Bool, detached Bool, orphaned Bool,
    skips Array(String), error String, first_reply_at Nullable(DateTime64(3, 'UTC')),
    healed_from LowCardinality(String), paused_at Nullable(DateTime64(3, 'UTC')), healed_at Nullable(DateTime64(3, 'UTC')), evidence Array(UUID),
    self_contained Bool COMMENT 'Nothing before it bears on it or on what follows, so deriving can resume here',
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (thread_id, started_at, rally_id) SETTINGS $DURABLE, index_granularity = 256
COMMENT 'What its stream alone says of each rally';

CREATE TABLE IF NOT EXISTS derived_traces (
    trace_id String, thread_id String, first_at DateTime64(3, 'UTC'), rally_id String, replies UInt32, last_reply UUID,
    precedence UInt64 ALIAS toUnixTimestamp64Milli(first_at) * 0x100000 + cityHash64(thread_id) % 0x100000 COMMENT 'A trace that several threads show belongs to the lowest',
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (trace_id, thread_id, first_at) SETTINGS $DURABLE, index_granularity = 256
COMMENT 'The rally of each trace, in each thread that shows it';

CREATE TABLE IF NOT EXISTS derived_lines (
    ts DateTime64(3, 'UTC'), event_id UUID CODEC(NONE), thread_id String, rally_id String, trace_id String,
    link LowCardinality(String), slot UInt32, position UInt32, kind LowCardinality(String), message String,
    bot LowCardinality(String), verdict LowCardinality(String), tools Nullable(UInt32), rounds Nullable(UInt32), calls Nullable(UInt32),
    chat_since Nullable(DateTime64(3, 'UTC')), chat_until Nullable(DateTime64(3, 'UTC')), accepted_write Bool, wrote_no_chat Bool, detail UInt8,
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_rally rally_id TYPE bloom_filter(0.001),
    INDEX by_trace trace_id TYPE bloom_filter(0.001),
    INDEX by_chatless_write wrote_no_chat TYPE minmax,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (ts, event_id, thread_id, rally_id) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'The rally of each line';

CREATE TABLE IF NOT EXISTS derived_charges (
    ts DateTime64(3, 'UTC'), event_id UUID CODEC(NONE), trace_id String, thread_id String, rally_id String,
    source LowCardinality(String), agent_id LowCardinality(String), house_id LowCardinality(String),
    seam LowCardinality(String), key_source LowCardinality(String), model LowCardinality(String),
    input_tokens Nullable(UInt64), output_tokens Nullable(UInt64), cost_usd Nullable(Decimal(38, 12)),
    detail UInt8,
    stands Bool COMMENT 'No better capture of the same source displaces it',
    counts Bool COMMENT 'It stands, and its side is the one that counts',
    round UInt64,
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_rally rally_id TYPE bloom_filter(0.001),
    INDEX by_trace trace_id TYPE bloom_filter(0.001)
) ENGINE = ReplacingMergeTree(round) ORDER BY (ts, event_id, trace_id) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'The rally of each charge, from either side';

CREATE TABLE IF NOT EXISTS derived_spend (
    ts DateTime64(3, 'UTC'), trace_id String, thread_id String, rally_id String, replies UInt32,
    ledger_rows UInt32, posthog_rows UInt32, unpriced_rows UInt32,
    ledger_usd Nullable(Decimal(38, 12)), posthog_usd Nullable(Decimal(38, 12)),
    ledger_seams Array(String), ledger_seam_usd Array(Decimal(38, 12)), posthog_names_seams Bool, evidence Array(UUID),
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_rally rally_id TYPE bloom_filter(0.001),
    INDEX by_trace trace_id TYPE bloom_filter(0.001),
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (ts, trace_id, thread_id, rally_id) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'Both sides'' totals for each trace';

CREATE TABLE IF NOT EXISTS derived_shares (
    thread_id String, rally_id String, ts DateTime64(3, 'UTC'), item UInt64,
    verdict LowCardinality(String), charged Bool, cost_usd Nullable(Decimal(38, 12)), priced_replies UInt32,
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (thread_id, rally_id, ts, item) SETTINGS $DURABLE, index_granularity = 256
COMMENT 'What each gate line and each trace adds to its rally';

CREATE TABLE IF NOT EXISTS derived_rallies (
    started_at DateTime64(3, 'UTC'), thread_id String, rally_id String, position UInt32, ended_at DateTime64(3, 'UTC'),
    outcome LowCardinality(String), replies UInt32, tool_calls UInt32, tool_errors UInt32, bots Array(String), trace_ids Array(String),
    estimated_usd Nullable(Decimal(38, 12)), overlapped Bool, detached Bool, orphaned Bool, author_id String, prompt String,
    skips Array(String), error String, first_reply_at Nullable(DateTime64(3, 'UTC')),
    healed_from LowCardinality(String), paused_at Nullable(DateTime64(3, 'UTC')), healed_at Nullable(DateTime64(3, 'UTC')), evidence Array(UUID),
    gate_lines UInt32, gate_yes UInt32, gate_no UInt32, charged Bool, cost_usd Nullable(Decimal(38, 12)), unpriced_replies UInt32,
    quiet_at DateTime64(3, 'UTC') MATERIALIZED ifNull(paused_at, ended_at),
    untraced Bool MATERIALIZED replies > 0 AND empty(trace_ids) AND NOT detached,
    round UInt64, deleted UInt8,
    INDEX by_quiet quiet_at TYPE minmax,
    INDEX by_untraced untraced TYPE minmax,
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_rally rally_id TYPE bloom_filter(0.001),
    INDEX by_trace trace_ids TYPE bloom_filter(0.001),
    INDEX by_end ended_at TYPE minmax,
    INDEX by_running outcome = 'running' TYPE minmax
) ENGINE = ReplacingMergeTree(round, deleted) ORDER BY (started_at, thread_id, rally_id) SETTINGS $DURABLE, index_granularity = 1024;

CREATE TABLE IF NOT EXISTS derived_repeats (ts DateTime64(3, 'UTC'), event_id UUID)
ENGINE = ReplacingMergeTree ORDER BY (ts, event_id) SETTINGS $DURABLE
COMMENT 'Events that are also stored under a better time';

CREATE TABLE IF NOT EXISTS derived_stretches (
    source String, with_ids Bool COMMENT 'Counting only the captures that have ids',
    since DateTime64(3, 'UTC'), until DateTime64(3, 'UTC'), how String,
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (source, with_ids, since) SETTINGS $DURABLE
COMMENT 'What is covered, as the round under way sees it';

CREATE TABLE IF NOT EXISTS derived_coverage (
    source String, since DateTime64(3, 'UTC'), until DateTime64(3, 'UTC'), how String,
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (source, since) SETTINGS $DURABLE
COMMENT 'What is covered, as of the last round that ended';

CREATE TABLE IF NOT EXISTS derived_reconsidered (
    slot UInt32, charge_key String, round UInt64,
    INDEX by_round round TYPE minmax
) ENGINE = ReplacingMergeTree(round) ORDER BY (slot, charge_key) SETTINGS $DURABLE
COMMENT 'The provisional lines and charges whose time a round has newly covered';
