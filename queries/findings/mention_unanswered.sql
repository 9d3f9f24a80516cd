-- A chat mentioned a bot that did not reply, in a rally with no other fault. Without the agents table,
-- any handle may be a bot's, and only a rally with no reply at all counts.
-- severity: warning
-- advice: Check that the bot is in the thread and that the handle is spelled as its name. `rallylog query why_silent` has the evidence.
WITH mentions AS (
    SELECT started_at, thread_id, rally_id, trace_ids, evidence, replies, bots, outcome, author_id, lowerUTF8(mention) AS handle
    FROM derived_rallies FINAL
    ARRAY JOIN arrayDistinct(extractAll(prompt, '(?:^|[\\s(])@(\\pL[\\pL\\pN_-]*/?)')) AS mention
    WHERE position(prompt, '@') > 0 AND NOT endsWith(mention, '/') AND outcome != 'running' AND NOT detached
),
handles AS (
    SELECT replaceAll(lowerUTF8(name), ' ', '-') AS handle, groupArrayIf(agent_id, is_bot) AS bot_ids FROM agents WHERE name != '' GROUP BY handle
)
SELECT started_at AS ts, thread_id, rally_id, any(trace_ids[1]) AS trace_id, any(m.evidence) AS evidence,
    concat('No reply from @', arrayStringConcat(arraySort(groupUniqArray(handle)), ', @'), ' (', any(outcome), ')') AS summary
FROM mentions AS m LEFT JOIN handles USING (handle)
WHERE if((SELECT count() FROM handles WHERE notEmpty(bot_ids)) > 0, notEmpty(bot_ids) AND NOT hasAny(arrayPushBack(bots, author_id), bot_ids), replies = 0)
    AND outcome NOT IN ('failed', 'stalled', 'no_api_key', 'debounced')
GROUP BY started_at, thread_id, rally_id
