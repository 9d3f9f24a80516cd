-- title: Traces whose money is wrong
-- description: The latest traces that one side lacks, or on which the two disagree.
-- param: thread = '' -- only this thread
-- param: limit = 50 -- most rows
SELECT ts, status, trace_id, rally_id, thread_id, ledger_usd, posthog_usd
FROM spend WHERE status NOT IN ('matched', 'unchecked') AND ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')} AND ({thread:String} = '' OR thread_id = {thread:String})
ORDER BY ts DESC, trace_id
LIMIT {limit:UInt32}
