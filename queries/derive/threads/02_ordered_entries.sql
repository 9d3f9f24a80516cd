-- keep: ordered_entries
-- needs: touched_threads
-- The touched entries, numbered in stream order, each with its role and what came before it.
WITH entries AS (
    SELECT e.thread_id AS thread_id, e.* EXCEPT thread_id, thread_key
    FROM stored_entries AS e FINAL
    JOIN touched_threads AS t ON e.thread_id = t.thread_id
    WHERE e.thread_id IN (SELECT thread_id FROM touched_threads)
        AND ts >= (SELECT min(resume_at) FROM touched_threads) AND ts >= resume_at AND ts <= {until:DateTime64(3, 'UTC')}
),
-- Positions give the order only where every entry has one of its own.
positioned_threads AS (
    SELECT thread_key FROM entries
    WHERE thread_id IN (
        SELECT thread_id FROM stored_entries
        WHERE position > 0 AND thread_id IN (SELECT thread_id FROM touched_threads) AND ts >= (SELECT min(resume_at) FROM touched_threads))
    GROUP BY thread_key HAVING uniqExactIf(position, position > 0) = count()
),
roles AS (
    SELECT
        thread_key, ts, event_id, entry_id, trace_id, agent_id, qualifier, error, estimated_usd, ordinal,
        if(thread_key IN positioned_threads, position, 0) AS place,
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
    FROM entries
)
SELECT
    * EXCEPT (place, ordinal),
    toInt8(multiIf(role = 'started', 1, role IN ('completed', 'failed'), -1, 0)) AS step,
    thread_key + row_number() OVER so_far AS entry_key,
    thread_key + countIf(role = 'chat') OVER so_far AS chat_key,
    thread_key + countIf(role = 'started') OVER so_far AS start_key,
    countIf(role = 'chunk') OVER so_far AS chunks,
    maxIf(ts, role != 'inactive') OVER before AS last_active_at,
    max(ts) OVER before AS latest_before
FROM roles
WINDOW
    stream AS (PARTITION BY thread_key ORDER BY place, ts, ordinal, role, event_id),
    so_far AS (stream ROWS UNBOUNDED PRECEDING),
    before AS (stream ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
