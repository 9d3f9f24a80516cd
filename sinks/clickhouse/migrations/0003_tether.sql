CREATE TABLE IF NOT EXISTS stored_standalone (
    ts DateTime64(3, 'UTC') CODEC(Delta, LZ4), event_id UUID CODEC(NONE), source LowCardinality(String), trace_id String, ordinal UInt32, detail UInt8, round UInt64,
    INDEX by_trace trace_id TYPE bloom_filter(0.001),
    INDEX by_round round TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(detail) ORDER BY (ts, event_id) SETTINGS $DURABLE, index_granularity = 2048
COMMENT 'Every event of a system other than arbe. It is in the timeline, and in no rally';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_standalone TO stored_standalone AS
SELECT ts, event_id, source, trace_id, ordinal, detail, round FROM incoming WHERE source IN ('tether');

CREATE TABLE IF NOT EXISTS stored_standalone_traces (trace_id String, ts SimpleAggregateFunction(min, DateTime64(3, 'UTC')))
ENGINE = AggregatingMergeTree ORDER BY trace_id SETTINGS $DURABLE, index_granularity = 256
COMMENT 'When each trace of stored_standalone began';

CREATE MATERIALIZED VIEW IF NOT EXISTS fill_standalone_traces TO stored_standalone_traces AS
SELECT trace_id, min(stored_standalone.ts) AS ts FROM stored_standalone WHERE trace_id != '' GROUP BY trace_id;

CREATE TABLE IF NOT EXISTS derived_tether_steps (
    ts DateTime64(3, 'UTC') CODEC(Delta, LZ4), event_id UUID CODEC(NONE), trace_id String, session_key String, session_id String, turn_id UInt64, step UInt32,
    event_type LowCardinality(String), tool LowCardinality(String), command String, output String,
    prompt_tokens Nullable(UInt64), completion_tokens Nullable(UInt64), model_ms Nullable(UInt64), tool_ms Nullable(UInt64),
    failed_gate String, exit_code Nullable(Int32), round UInt64,
    INDEX by_trace trace_id TYPE bloom_filter(0.001),
    INDEX by_key session_key TYPE bloom_filter(0.001),
    INDEX by_session session_id TYPE bloom_filter(0.001)
) ENGINE = ReplacingMergeTree(round) ORDER BY (ts, event_id) SETTINGS $DURABLE, index_granularity = 1024
COMMENT 'Each assistant turn, with the answer to it';

CREATE TABLE IF NOT EXISTS derived_tether_sessions (
    ts DateTime64(3, 'UTC'), session_key String, session_id String, trace_id String, root_key String, parent_key String, parent_id String,
    status LowCardinality(String), ended_at Nullable(DateTime64(3, 'UTC')), model LowCardinality(String), skill LowCardinality(String), goal String, result String,
    gates Array(String), steps UInt32, max_steps Nullable(UInt32), prompt_tokens Nullable(UInt64), completion_tokens Nullable(UInt64), gate_failures UInt32,
    stops Array(Tuple(ts DateTime64(3, 'UTC'), status String, result String, step UInt32)),
    is_pipeline Bool, pipeline String, stage String, stage_number UInt32, round UInt64,
    INDEX by_trace trace_id TYPE bloom_filter(0.001),
    INDEX by_key session_key TYPE bloom_filter(0.001),
    INDEX by_session session_id TYPE bloom_filter(0.001)
) ENGINE = ReplacingMergeTree(round) ORDER BY (ts, session_key) SETTINGS $DURABLE, index_granularity = 512;

CREATE TABLE IF NOT EXISTS derived_tether_symptoms (
    symptom LowCardinality(String), ts DateTime64(3, 'UTC'), session_key String, trace_id String, session_id String,
    ended_at Nullable(DateTime64(3, 'UTC')), certainty LowCardinality(String), summary String, evidence Array(UUID),
    round UInt64, deleted UInt8, version UInt64 MATERIALIZED 2 * round - deleted,
    INDEX by_trace trace_id TYPE bloom_filter(0.001)
) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (symptom, ts, session_key) SETTINGS $DURABLE, index_granularity = 1024;
