-- keep: arrivals
-- One row per thread with new entries.
SELECT toString(thread_id) AS thread_id, min(ts) AS changed_since, groupUniqArrayIf(trace_id, trace_id != '') AS trace_ids
FROM stored_entries WHERE round > {settled:UInt64}
GROUP BY stored_entries.thread_id
