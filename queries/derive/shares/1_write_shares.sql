-- append: derived_shares
-- after: lines/4_write_lines charges/5_write_spend
-- Files each changed gate line and trace total, retired ones too, under its rally.
SELECT thread_id, rally_id, ts, cityHash64(event_id) AS item, verdict, false AS charged, NULL AS cost_usd, 0 AS priced_replies, round, deleted
FROM derived_lines WHERE round > {settled:UInt64} AND kind = 'dispatch.gate' AND rally_id != ''
UNION ALL
SELECT thread_id, rally_id, ts, cityHash64(trace_id), '', ledger_rows + posthog_rows > 0,
    if(ledger_rows > 0, ledger_usd, posthog_usd) AS cost_usd, if(cost_usd IS NULL, 0, replies), round, deleted
FROM derived_spend WHERE round > {settled:UInt64} AND rally_id != ''
