CREATE OR REPLACE VIEW rallies (
    rally_id String COMMENT 'The id of the chat entry that opened it or, with no chat, of its first entry',
    thread_id String COMMENT 'Its thread',
    started_at DateTime64(3, 'UTC') COMMENT 'The time of that entry',
    ended_at DateTime64(3, 'UTC') COMMENT 'The time of its last activity',
    duration_ms Int64 COMMENT 'From started_at to ended_at',
    outcome LowCardinality(String) COMMENT 'ok, failed, lost_terminal, stalled, running, no_reply, or the reason of the skip that left it unanswered',
    replies UInt32 COMMENT 'Finished bot messages',
    tool_calls UInt32 COMMENT 'Tool results',
    tool_errors UInt32 COMMENT 'Tool results that were errors',
    bots Array(String) COMMENT 'The ids of the agents that replied, in order of their first reply',
    trace_ids Array(String) COMMENT 'Its traces, in order',
    gate_yes Nullable(UInt32) COMMENT 'Gate lines that said yes. NULL with no gate line and no worker log for that time',
    gate_no Nullable(UInt32) COMMENT 'Gate lines that said no. NULL likewise',
    cost_usd Nullable(Decimal(38, 12)) COMMENT 'The cost of its traces. NULL with no priced charge, unless it has none and a money source covers that time',
    estimated_usd Nullable(Decimal(38, 12)) COMMENT 'The price-table figures in its bot messages. Never part of cost_usd',
    unpriced_replies UInt32 COMMENT 'Replies that cost_usd leaves out, since their trace has no priced charge',
    overlapped Bool COMMENT 'Another rally ran on the thread at the same time, so its replies are placed by best effort',
    detached Bool COMMENT 'It is a run in a sandbox',
    first_reply_ms Nullable(Int64) COMMENT 'From started_at to its first reply',
    skips Array(String) COMMENT 'The reasons of its skip signals, in order',
    error String COMMENT 'The last error that a dispatch, run or bot message reported',
    author_id String COMMENT 'Who wrote the chat',
    prompt String COMMENT 'The first 2,000 characters of the chat',
    position UInt32 COMMENT 'Orders the rallies of a thread that share a started_at',
    orphaned Bool COMMENT 'It is a detached run whose sandbox session was lost',
    healed_from LowCardinality(String) COMMENT 'lost_terminal or stalled, if it was that during its longest pause and has no such fault now',
    paused_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When that pause began',
    healed_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When that pause ended',
    evidence Array(UUID) COMMENT 'The event_ids of its first entry, its failure or skip, and its last activity',
    thread_name String COMMENT 'From the threads table, or empty',
    house_id String COMMENT 'The house of its thread, or empty',
    house_name String COMMENT 'From the houses table, or empty',
    author_name String COMMENT 'From the agents table, else author_id',
    bot_names Array(String) COMMENT 'bots, each by its name in the agents table if it has one'
) AS
WITH stretches AS (
    SELECT source, since, until FROM derived_coverage FINAL
),
(SELECT (groupArray(id), groupArray(name)) FROM stored_rows FINAL WHERE kind = 'agents' AND name != '') AS names,
known AS (
    SELECT *, 'wrangler' AS wrangler_source, 'ledger' AS ledger_source, 'posthog' AS posthog_source FROM derived_rallies FINAL
)
SELECT
    rally_id, thread_id, started_at, ended_at, dateDiff('millisecond', started_at, ended_at) AS duration_ms,
    outcome, replies, tool_calls, tool_errors, bots, trace_ids,
    if(gate_lines > 0 OR started_at <= wrangler.until, known.gate_yes, NULL) AS gate_yes,
    if(gate_lines > 0 OR started_at <= wrangler.until, known.gate_no, NULL) AS gate_no,
    if(NOT charged AND started_at <= greatest(ledger.until, posthog.until), 0, known.cost_usd) AS cost_usd,
    estimated_usd, unpriced_replies, overlapped, detached, dateDiff('millisecond', started_at, first_reply_at) AS first_reply_ms,
    skips, error, author_id, prompt, position, orphaned, healed_from, paused_at, healed_at, evidence,
    threads.name AS thread_name, house_id, house_name,
    transform(author_id, names.1, names.2, author_id) AS author_name, arrayMap(bot -> transform(bot, names.1, names.2, bot), bots) AS bot_names
FROM known
ANY LEFT JOIN threads USING (thread_id)
ASOF LEFT JOIN stretches AS wrangler ON wrangler_source = wrangler.source AND started_at >= wrangler.since
ASOF LEFT JOIN stretches AS ledger ON ledger_source = ledger.source AND started_at >= ledger.since
ASOF LEFT JOIN stretches AS posthog ON posthog_source = posthog.source AND started_at >= posthog.since
COMMENT 'One row per rally: a chat, and all that the bots did in answer to it'
