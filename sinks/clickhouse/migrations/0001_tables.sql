-- stored_* tables hold what was read, and derived_* tables what the SQL in
-- queries/derive makes of it. Rows carry the round that wrote them, so each step
-- finds its work as "rows of rounds that are not settled yet".
-- $DURABLE stands for the settings that sync every insert and merge.

CREATE TABLE IF NOT EXISTS rounds (
    one UInt8,
    latest UInt64 COMMENT 'No round above latest + 1 has written anything',
    settled UInt64 COMMENT 'The derived tables reflect every round up to this one'
) ENGINE = ReplacingMergeTree(latest) ORDER BY one SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS incoming (
    event_id UUID, ts DateTime64(3, 'UTC'), source String, kind String, level String,
    trace_id String, thread_id String, agent_id String, message String, raw String,
    entry_id String, position UInt64, ordinal UInt32, invocation_id UUID, invoked_at DateTime64(3, 'UTC'),
    flags UInt8 COMMENT 'Bits: 0 no ids, 1 no trace column, 2 no time of its own, 3 whole seconds, 4 first run of times in its input',
    detail UInt8, attrs Map(String, String), round UInt64
) ENGINE = Null COMMENT 'The loader inserts here, and materialized views fill the stored tables';

CREATE TABLE IF NOT EXISTS stored_events (
    ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    event_id UUID CODEC(NONE),
    source LowCardinality(String),
    kind LowCardinality(String),
    level LowCardinality(String),
    trace_id String,
    thread_id String,
    agent_id String,
    message String,
    attrs Map(LowCardinality(String), String),
    raw String CODEC(ZSTD(1)),
    invocation_id UUID,
    position UInt64,
    ordinal UInt32,
    flags UInt8,
    detail UInt8,
    round UInt64,
    INDEX by_trace trace_id TYPE bloom_filter(0.001),
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_round round TYPE minmax
) ENGINE = ReplacingMergeTree(detail) PARTITION BY toYYYYMM(ts) ORDER BY (ts, event_id)
SETTINGS $DURABLE, index_granularity = 2048;

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_events TO stored_events AS
SELECT * EXCEPT (entry_id, invoked_at) FROM incoming;

CREATE TABLE IF NOT EXISTS stored_entries (
    thread_id LowCardinality(String),
    ts DateTime64(3, 'UTC'),
    event_id UUID CODEC(NONE),
    entry_id String CODEC(NONE),
    kind LowCardinality(String),
    qualifier LowCardinality(String) COMMENT 'The stop reason, skip reason, status or is_error, as the kind has it',
    trace_id String,
    agent_id LowCardinality(String),
    text String COMMENT 'The start of a chat, or an error',
    estimated_usd Nullable(Decimal(38, 12)),
    position UInt64,
    ordinal UInt32 COMMENT 'Entries whose input may have begun inside their run of equal times sort after the others',
    version UInt64,
    round UInt64,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version) ORDER BY (thread_id, ts, event_id)
SETTINGS $DURABLE, index_granularity = 1024;

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_entries TO stored_entries AS
SELECT
    thread_id, ts, event_id, entry_id, kind,
    attrs[multiIf(kind = 'pi.assistant', 'stop_reason', kind = 'pi.tool_result', 'is_error', kind = 'signal.dispatch.skipped', 'reason', 'status')] AS qualifier,
    trace_id, agent_id,
    if(kind = 'chat', leftUTF8(message, 2000), leftUTF8(attrs['error'], 2000)) AS text,
    toDecimal128OrNull(attrs['estimated_usd'], 12) AS estimated_usd,
    position,
    incoming.ordinal + bitTest(flags, 4) * 0x40000000 AS ordinal,
    detail * 0x100000000 + incoming.ordinal AS version,
    round
FROM incoming WHERE source = 'stream';

CREATE TABLE IF NOT EXISTS stored_chats (
    ts DateTime64(3, 'UTC'), thread_id String, entry_id String, round UInt64,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree ORDER BY (ts, thread_id, entry_id) SETTINGS $DURABLE, index_granularity = 1024;

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_chats TO stored_chats AS
SELECT ts, thread_id, entry_id, round FROM incoming WHERE source = 'stream' AND kind = 'chat';

CREATE TABLE IF NOT EXISTS stored_lines (
    slot UInt32 COMMENT 'The 10 s in which its invocation started: the unit in which lines are linked again',
    event_id UUID CODEC(NONE),
    ts DateTime64(3, 'UTC'),
    kind LowCardinality(String),
    trace_id String,
    thread_id String,
    invocation_id UUID,
    invoked_at DateTime64(3, 'UTC'),
    posts_entry Bool,
    message String COMMENT 'Gate and turn lines only, like the columns that follow',
    bot LowCardinality(String),
    verdict LowCardinality(String),
    tools Nullable(UInt32),
    rounds Nullable(UInt32),
    calls Nullable(UInt32),
    ordinal UInt32,
    flags UInt8,
    detail UInt8,
    round UInt64,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(detail) ORDER BY (slot, event_id, ts) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'Every event that is neither a stream entry nor a charge';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_lines TO stored_lines AS
WITH kind IN ('dispatch.gate', 'dispatch.turn') AS is_dispatch
SELECT
    intDiv(toUnixTimestamp64Milli(if(empty(invocation_id), ts, invoked_at)), 10000) AS slot,
    event_id, ts, kind, trace_id, thread_id, invocation_id, invoked_at,
    kind = 'invocation' AND attrs['method'] = 'POST' AND match(attrs['path'], '^/api/threads/[^/]+/entries/?$') AS posts_entry,
    if(is_dispatch, incoming.message, '') AS message,
    attrs['bot'] AS bot, attrs['verdict'] AS verdict,
    toUInt32OrNull(attrs['tools']) AS tools, toUInt32OrNull(attrs['rounds']) AS rounds, toUInt32OrNull(attrs['calls']) AS calls,
    ordinal, flags, detail, round
FROM incoming WHERE source != 'stream' AND NOT (kind = 'charge' AND source IN ('ledger', 'posthog'));

CREATE TABLE IF NOT EXISTS stored_mentions (
    id String, slot UInt32, ts DateTime64(3, 'UTC')
) ENGINE = ReplacingMergeTree ORDER BY (id, slot, ts) SETTINGS $DURABLE, index_granularity = 256
COMMENT 'Where to find the lines that name a trace or thread';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_mentions TO stored_mentions AS
SELECT id, slot, max(stored_lines.ts) AS ts FROM stored_lines ARRAY JOIN [trace_id, thread_id] AS id WHERE id != '' GROUP BY id, slot;

CREATE TABLE IF NOT EXISTS stored_charges (
    charge_key String COMMENT 'The trace, or the charge itself if it has none: the unit in which charges are weighed again',
    event_id UUID CODEC(NONE),
    ts DateTime64(3, 'UTC'),
    source LowCardinality(String),
    traced Bool,
    thread_id String,
    agent_id LowCardinality(String),
    house_id LowCardinality(String),
    seam LowCardinality(String),
    key_source LowCardinality(String),
    model LowCardinality(String),
    input_tokens Nullable(UInt64),
    output_tokens Nullable(UInt64),
    cost_usd Nullable(Decimal(38, 12)),
    flags UInt8,
    detail UInt8,
    round UInt64,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(detail) ORDER BY (charge_key, event_id, ts) SETTINGS $DURABLE, index_granularity = 256;

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_charges TO stored_charges AS
SELECT
    if(traced, trace_id, concat('@', toString(event_id))) AS charge_key,
    event_id, ts, source, trace_id != '' AS traced, thread_id, agent_id,
    attrs['house_id'] AS house_id, attrs['seam'] AS seam, attrs['key_source'] AS key_source, attrs['model'] AS model,
    toUInt64OrNull(attrs['input_tokens']) AS input_tokens, toUInt64OrNull(attrs['output_tokens']) AS output_tokens,
    toDecimal128OrNull(attrs['cost_usd'], 12) AS cost_usd,
    flags, detail, round
FROM incoming WHERE kind = 'charge' AND source IN ('ledger', 'posthog');

CREATE TABLE IF NOT EXISTS stored_posthog_seams (seam String) ENGINE = ReplacingMergeTree ORDER BY seam SETTINGS $DURABLE;

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_posthog_seams TO stored_posthog_seams AS
SELECT DISTINCT seam FROM stored_charges WHERE source = 'posthog' AND seam != '';

CREATE TABLE IF NOT EXISTS stored_provisional (
    ts DateTime64(3, 'UTC'), slot UInt32, charge_key String
) ENGINE = ReplacingMergeTree ORDER BY (ts, slot, charge_key) SETTINGS $DURABLE
COMMENT 'Where to find the lines and charges that later coverage may displace';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_provisional_lines TO stored_provisional AS
SELECT ts, slot FROM stored_lines WHERE bitTest(flags, 0);

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_provisional_charges TO stored_provisional AS
SELECT ts, charge_key FROM stored_charges WHERE bitTestAny(flags, 0, 1) OR (source = 'posthog' AND NOT traced);

CREATE TABLE IF NOT EXISTS stored_untimed (
    event_id UUID, ts DateTime64(3, 'UTC'), round UInt64,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree ORDER BY (event_id, ts) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'Lines whose time is only that of their file, and so may differ between imports';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_untimed TO stored_untimed AS
SELECT event_id, ts, round FROM stored_lines WHERE bitTest(flags, 2);

CREATE TABLE IF NOT EXISTS stored_rejects (
    reject_id UUID, ts DateTime64(3, 'UTC'), source String, origin String, reason String, raw String CODEC(ZSTD(1)), round UInt64
) ENGINE = ReplacingMergeTree ORDER BY reject_id SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS stored_spans (
    source String, thread_id String, since DateTime64(3, 'UTC'), until DateTime64(3, 'UTC'),
    how String, gap UInt8, anonymous UInt8, round UInt64,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(until) ORDER BY (source, thread_id, since, how, gap, anonymous) SETTINGS $DURABLE, index_granularity = 1024;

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
    estimated_usd Nullable(Decimal(38, 12)), overlapped Bool, detached Bool, author_id String, prompt String,
    skips Array(String), error String, first_reply_at Nullable(DateTime64(3, 'UTC')),
    self_contained Bool COMMENT 'Nothing before it bears on it or on what follows, so deriving can resume here',
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (thread_id, started_at, rally_id) SETTINGS $DURABLE, index_granularity = 256
COMMENT 'What its stream alone says of each rally';

CREATE TABLE IF NOT EXISTS derived_traces (
    trace_id String, thread_id String, first_at DateTime64(3, 'UTC'), rally_id String, replies UInt32,
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (trace_id, thread_id, first_at) SETTINGS $DURABLE, index_granularity = 256
COMMENT 'The rally of each trace, in each thread that shows it';

CREATE TABLE IF NOT EXISTS derived_lines (
    ts DateTime64(3, 'UTC'), event_id UUID CODEC(NONE), thread_id String, rally_id String, trace_id String,
    link LowCardinality(String), slot UInt32, position UInt32, kind LowCardinality(String), message String,
    bot LowCardinality(String), verdict LowCardinality(String), tools Nullable(UInt32), rounds Nullable(UInt32), calls Nullable(UInt32),
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_rally rally_id TYPE bloom_filter(0.001),
    INDEX by_trace trace_id TYPE bloom_filter(0.001),
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (ts, event_id, thread_id, rally_id) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'The rally of each line';

CREATE TABLE IF NOT EXISTS derived_charges (
    ts DateTime64(3, 'UTC'), event_id UUID CODEC(NONE), trace_id String, thread_id String, rally_id String,
    source LowCardinality(String), agent_id LowCardinality(String), house_id LowCardinality(String),
    seam LowCardinality(String), key_source LowCardinality(String), model LowCardinality(String),
    input_tokens Nullable(UInt64), output_tokens Nullable(UInt64), cost_usd Nullable(Decimal(38, 12)),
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
    ledger_seams Array(String), ledger_seam_usd Array(Decimal(38, 12)), posthog_names_seams Bool,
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
    estimated_usd Nullable(Decimal(38, 12)), overlapped Bool, detached Bool, author_id String, prompt String,
    skips Array(String), error String, first_reply_at Nullable(DateTime64(3, 'UTC')),
    gate_lines UInt32, gate_yes UInt32, gate_no UInt32, charged Bool, cost_usd Nullable(Decimal(38, 12)), unpriced_replies UInt32,
    round UInt64, deleted UInt8,
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_rally rally_id TYPE bloom_filter(0.001),
    INDEX by_trace trace_ids TYPE bloom_filter(0.001),
    INDEX by_end ended_at TYPE minmax,
    INDEX by_running outcome = 'running' TYPE minmax
) ENGINE = ReplacingMergeTree(round, deleted) ORDER BY (started_at, thread_id, rally_id) SETTINGS $DURABLE, index_granularity = 1024;

CREATE TABLE IF NOT EXISTS derived_repeats (ts DateTime64(3, 'UTC'), event_id UUID)
ENGINE = ReplacingMergeTree ORDER BY (ts, event_id) SETTINGS $DURABLE
COMMENT 'Events that are also stored under a better time';

CREATE TABLE IF NOT EXISTS derived_coverage (
    source String, with_ids Bool COMMENT 'Counting only the captures that have ids',
    since DateTime64(3, 'UTC'), until DateTime64(3, 'UTC'), how String,
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (source, with_ids, since) SETTINGS $DURABLE;
