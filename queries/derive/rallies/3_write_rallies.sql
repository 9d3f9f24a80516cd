-- append: derived_rallies
-- needs: latest_courses
-- Each of those courses, with its verdicts and cost. Time passes only as far as its thread is known to be complete.
WITH chats AS (
    SELECT thread_id, entry_id AS rally_id, author_id, prompt FROM stored_chats
    WHERE toStartOfMinute(ts) IN (SELECT toStartOfMinute(started_at) FROM latest_courses)
),
shares AS (
    SELECT
        thread_id, rally_id, countIf(verdict != '') AS gate_lines, countIf(verdict = 'yes') AS gate_yes, countIf(verdict = 'no') AS gate_no,
        max(charged) AS any_charged, sum(cost_usd) AS total_usd, sum(priced_replies) AS priced
    FROM derived_shares FINAL
    PREWHERE thread_id IN (SELECT thread_id FROM latest_courses) AND identity((thread_id, rally_id) IN (SELECT thread_id, rally_id FROM latest_courses))
    GROUP BY thread_id, rally_id
),
completeness AS (
    SELECT thread_id, max(until) AS complete_at FROM stored_spans
    WHERE source = 'stream' AND NOT gap AND thread_id IN (SELECT thread_id FROM latest_courses)
    GROUP BY thread_id
)
SELECT
    started_at, thread_id, rally_id, position, ended_at, if(due_at > complete_at, 'running', outcome) AS outcome_now,
    replies, tool_calls, tool_errors, bots, trace_ids, estimated_usd, overlapped, detached, orphaned, author_id, prompt,
    skips, error, first_reply_at, healed_from, paused_at, healed_at, evidence,
    gate_lines, gate_yes, gate_no, any_charged, total_usd, replies - least(replies, priced) AS unpriced_replies,
    {round:UInt64}, deleted, latest_courses.round > {ripe:UInt64} AS early
FROM latest_courses
ANY LEFT JOIN chats USING (thread_id, rally_id)
LEFT JOIN shares USING (thread_id, rally_id)
LEFT JOIN completeness USING (thread_id)
