-- The values of rally_columns, from derived_rallies AS r.
rally_id, thread_id, started_at, ended_at, dateDiff('millisecond', started_at, ended_at) AS duration_ms,
outcome, replies, tool_calls, tool_errors, bots, trace_ids,
if(gate_lines > 0 OR (NOT early AND covers(edges.wrangler, started_at)), r.gate_yes, NULL) AS gate_yes,
if(gate_lines > 0 OR (NOT early AND covers(edges.wrangler, started_at)), r.gate_no, NULL) AS gate_no,
if(NOT charged AND NOT early AND (covers(edges.ledger, started_at) OR covers(edges.posthog, started_at)), 0, r.cost_usd) AS cost_usd,
estimated_usd, unpriced_replies, overlapped, detached, dateDiff('millisecond', started_at, first_reply_at) AS first_reply_ms,
skips, error, author_id, prompt, position, orphaned, healed_from, paused_at, healed_at, evidence
