-- keep: affected_rallies
-- when: settling
-- after: shares/1_write_shares
-- The rallies whose chat or shares changed, and those that may have fallen due.
-- An insert that was cut short may have stored a chat's entry, and not the chat.
SELECT thread_id, entry_id AS rally_id FROM stored_chats WHERE round > {settled:UInt64}
UNION DISTINCT
SELECT thread_id, rally_id FROM derived_shares WHERE round > {settled:UInt64}
UNION DISTINCT
SELECT thread_id, rally_id FROM derived_rallies FINAL
WHERE outcome = 'running' AND thread_id IN (SELECT thread_id FROM stored_spans WHERE source = 'stream' AND round > {settled:UInt64})
