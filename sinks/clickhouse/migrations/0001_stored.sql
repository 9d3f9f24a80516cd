-- stored_* tables hold what was read, and derived_* tables what the SQL in
-- queries/derive makes of it. Rows carry the round that wrote them, so each step
-- finds its work as "rows of rounds that are not settled yet".
-- $DURABLE stands for the settings that sync every insert and merge.
-- A high merge_selector_base has each row rewritten fewer times, but leaves more parts to read.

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
    label LowCardinality(String) MATERIALIZED attrs[if(kind = 'pi.tool_result', 'tool', 'model')] COMMENT 'A query would miss an index that read attrs itself',
    searchable String ALIAS lower(concat(message, ' ', label)),
    INDEX by_word searchable TYPE text(tokenizer = splitByNonAlpha),
    INDEX by_trace trace_id TYPE bloom_filter(0.001),
    INDEX by_thread thread_id TYPE bloom_filter(0.001),
    INDEX by_round round TYPE minmax
) ENGINE = ReplacingMergeTree(detail) PARTITION BY toYYYYMM(ts) ORDER BY (ts, event_id)
SETTINGS $DURABLE, index_granularity = 2048, merge_selector_base = 24;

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
    error String,
    estimated_usd Nullable(Decimal(38, 12)),
    position UInt64,
    ordinal UInt32 COMMENT 'Entries whose input may have begun inside their run of equal times sort after the others',
    version UInt64,
    round UInt64,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(version) ORDER BY (thread_id, ts, event_id)
SETTINGS $DURABLE, merge_selector_base = 10, index_granularity = 256;

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_entries TO stored_entries AS
SELECT
    thread_id, ts, event_id, entry_id, kind,
    attrs[multiIf(kind = 'pi.assistant', 'stop_reason', kind = 'pi.tool_result', 'is_error', kind = 'signal.dispatch.skipped', 'reason', 'status')] AS qualifier,
    trace_id, agent_id,
    leftUTF8(attrs['error'], 2000) AS error,
    toDecimal128OrNull(attrs['estimated_usd'], 12) AS estimated_usd,
    position,
    incoming.ordinal + bitTest(flags, 4) * 0x40000000 AS ordinal,
    detail * 0x100000000 + incoming.ordinal AS version,
    round
FROM incoming WHERE source = 'stream';

CREATE TABLE IF NOT EXISTS stored_chats (
    ts DateTime64(3, 'UTC'), thread_id String, entry_id String, author_id String, prompt String, round UInt64,
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree ORDER BY (ts, thread_id, entry_id) SETTINGS $DURABLE, index_granularity = 1024;

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_chats TO stored_chats AS
SELECT ts, thread_id, entry_id, agent_id AS author_id, leftUTF8(message, 2000) AS prompt, round FROM incoming WHERE source = 'stream' AND kind = 'chat';

CREATE TABLE IF NOT EXISTS stored_lines (
    slot UInt32 COMMENT 'The 4 s in which its invocation started: the unit in which lines are linked again',
    event_id UUID CODEC(NONE),
    ts DateTime64(3, 'UTC'),
    source LowCardinality(String),
    kind LowCardinality(String),
    trace_id String,
    thread_id String,
    invocation_id UUID,
    invoked_at DateTime64(3, 'UTC'),
    posts_entry Bool,
    accepted_write Bool,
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
COMMENT 'Every event of arbe''s that is neither a stream entry nor a charge';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_lines TO stored_lines AS
WITH kind IN ('dispatch.gate', 'dispatch.turn') AS is_dispatch
SELECT
    intDiv(toUnixTimestamp64Milli(if(empty(invocation_id), ts, invoked_at)), 4000) AS slot,
    event_id, ts, source, kind, trace_id, thread_id, invocation_id, invoked_at,
    kind = 'invocation' AND attrs['method'] = 'POST' AND match(attrs['path'], '^/api/threads/[^/]+/entries/?$') AS posts_entry,
    posts_entry AND startsWith(attrs['status'], '2') AS accepted_write,
    if(is_dispatch, incoming.message, '') AS message,
    attrs['bot'] AS bot, attrs['verdict'] AS verdict,
    toUInt32OrNull(attrs['tools']) AS tools, toUInt32OrNull(attrs['rounds']) AS rounds, toUInt32OrNull(attrs['calls']) AS calls,
    ordinal, flags, detail, round
FROM incoming WHERE source IN ('wrangler', 'conductor', 'sandbox', 'postgres') OR (source IN ('ledger', 'posthog') AND kind != 'charge');

CREATE TABLE IF NOT EXISTS stored_mentions (
    id String, slot UInt32, ts DateTime64(3, 'UTC')
) ENGINE = ReplacingMergeTree ORDER BY (id, slot, ts) SETTINGS $DURABLE, index_granularity = 256
COMMENT 'Where to find the lines that name a trace or thread';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_mentions TO stored_mentions AS
SELECT id, slot, max(stored_lines.ts) AS ts FROM stored_lines ARRAY JOIN [trace_id, thread_id] AS id
WHERE id != '' AND source != 'postgres' GROUP BY id, slot;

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

CREATE TABLE IF NOT EXISTS stored_notable (
    source LowCardinality(String), kind LowCardinality(String), ts DateTime64(3, 'UTC'), event_id UUID,
    thread_id String, ordinal UInt32, message String, attrs Map(LowCardinality(String), String), detail UInt8
) ENGINE = ReplacingMergeTree(detail) ORDER BY (source, kind, ts, event_id) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'The few events that findings read: the conductor''s, the tables'' and the worker''s troubles';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_notable TO stored_notable AS
SELECT source, kind, ts, event_id, thread_id, ordinal, leftUTF8(message, 2000) AS message, attrs, detail
FROM incoming
WHERE source IN ('conductor', 'postgres') OR (source = 'wrangler' AND (level IN ('warn', 'error') OR (kind = 'invocation' AND attrs['outcome'] != 'ok')));

CREATE TABLE IF NOT EXISTS stored_rows (
    kind LowCardinality(String), id String, ts DateTime64(3, 'UTC'), name String, house_id String, parent_id String, is_bot Bool
) ENGINE = ReplacingMergeTree(ts) ORDER BY (kind, id) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'The last that was seen of each thread, agent and house';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_rows TO stored_rows AS
SELECT kind, attrs['id'] AS id, ts, attrs['name'] AS name, attrs['house_id'] AS house_id, attrs['parent_thread_id'] AS parent_id, lower(attrs['kind']) = 'bot' AS is_bot
FROM stored_notable WHERE source = 'postgres' AND kind IN ('threads', 'agents', 'houses') AND attrs['row_gone'] != 'true';

CREATE TABLE IF NOT EXISTS stored_repliers (agent_id String) ENGINE = ReplacingMergeTree ORDER BY agent_id SETTINGS $DURABLE
COMMENT 'The agents that have written a pi.assistant';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_repliers TO stored_repliers AS
SELECT DISTINCT agent_id FROM stored_entries WHERE kind = 'pi.assistant' AND agent_id != '';

CREATE TABLE IF NOT EXISTS stored_tool_results (
    ts DateTime64(3, 'UTC'), event_id UUID CODEC(NONE), thread_id String, tool LowCardinality(String), ordinal UInt32, failed Bool, error String,
    INDEX by_thread thread_id TYPE bloom_filter(0.001)
) ENGINE = ReplacingMergeTree(ordinal) ORDER BY (ts, event_id) SETTINGS $DURABLE, index_granularity = 1024;

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_tool_results TO stored_tool_results AS
SELECT ts, event_id, thread_id, attrs['tool'] AS tool, ordinal, attrs['is_error'] = 'true' AS failed, if(failed, leftUTF8(message, 200), '') AS error
FROM incoming WHERE kind = 'pi.tool_result' AND source = 'stream';
