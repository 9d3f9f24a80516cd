-- keep: touched_entries
-- needs: touched_threads
-- The entries to derive again, each with its role.
WITH entries AS (
    SELECT * FROM stored_entries FINAL
    WHERE thread_id IN (SELECT thread_id FROM touched_threads WHERE NOT far_back) AND ts >= (SELECT minIf(resume_at, NOT far_back) FROM touched_threads)
    UNION ALL
    SELECT * FROM stored_entries FINAL WHERE thread_id IN (SELECT thread_id FROM touched_threads WHERE far_back)
)
SELECT
    thread_key, ts, event_id, entry_id, trace_id, agent_id, qualifier, error, estimated_usd, ordinal, position,
    CAST(multiIf(
        kind = 'chat', 1,
        kind = 'signal.dispatch.started', 2,
        kind = 'pi.assistant', multiIf(qualifier = 'toolUse', 3, qualifier IN ('error', 'aborted'), 6, 5),
        kind = 'pi.tool_result', 4,
        kind = 'pi.chunk', 7,
        startsWith(kind, 'pi.'), 8,
        kind = 'signal.dispatch.skipped', 9,
        kind = 'signal.dispatch.failed', 10,
        kind = 'signal.dispatch.completed', 11,
        startsWith(kind, 'signal.dispatch.'), 12,
        kind = 'signal.thread.status_changed', 13,
        kind = 'signal.thread.pi_failed', 14,
        kind = 'signal.thread.pi_session_orphaned', 15,
        startsWith(kind, 'signal.thread.'), 16,
        17
    ) AS Enum8('chat' = 1, 'started' = 2, 'tool_use' = 3, 'tool_result' = 4, 'reply' = 5, 'broken_reply' = 6, 'chunk' = 7,
        'other_pi' = 8, 'skipped' = 9, 'failed' = 10, 'completed' = 11, 'other_dispatch' = 12,
        'status' = 13, 'run_failed' = 14, 'run_orphaned' = 15, 'other_thread' = 16, 'inactive' = 17)) AS role
FROM entries AS e
JOIN touched_threads AS t ON e.thread_id = t.thread_id
WHERE ts >= resume_at AND ts <= {until:DateTime64(3, 'UTC')}
