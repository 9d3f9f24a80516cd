-- append: derived_charges
-- needs: touched_charges
-- after: lines/4_write_lines
-- PostHog's side counts only for a trace that the ledger lacks.
SELECT
    c.ts, event_id, if(traced, charge_key, '') AS trace, if(t.thread_id = '', c.thread_id, t.thread_id) AS thread, rally_id,
    source, agent_id, house_id, seam, key_source, model, input_tokens, output_tokens, cost_usd, detail, stands,
    stands AND NOT outweighed AND (source = 'ledger' OR ledger_rows = 0) AS counts, {round:UInt64}
FROM weighed_charges AS c LEFT JOIN trace_totals AS t ON charge_key = t.trace_id
