-- keep: touched_rallies
-- The rallies whose course or shares changed, and those that may have fallen due.
SELECT thread_id, rally_id FROM derived_courses WHERE round > {settled:UInt64}
UNION DISTINCT
SELECT thread_id, rally_id FROM derived_shares WHERE round > {settled:UInt64}
UNION DISTINCT
SELECT thread_id, rally_id FROM derived_rallies FINAL
WHERE outcome = 'running' AND thread_id IN (SELECT thread_id FROM stored_spans WHERE source = 'stream' AND round > {settled:UInt64})
