-- A chat mentioned a bot that did not reply, in a rally with no other fault. Without the agents table,
-- any handle may be a bot's, and only a rally with no reply at all counts.
-- severity: warning
-- advice: Check that the bot is in the thread and that the handle is spelled as its name. `rallylog query why_silent` has the evidence.
WITH (SELECT (groupArray(id), groupArray(replaceAll(lowerUTF8(name), ' ', '-'))) FROM stored_rows FINAL WHERE kind = 'agents' AND is_bot AND name != '') AS handles,
arrayMap(mention -> lowerUTF8(mention), extractAll(prompt, '(?:^|[\\s(])@(\\pL[\\pL\\pN_-]*/?)')) AS mentions,
arrayMap(agent -> transform(agent, handles.1, handles.2, ''), arrayPushBack(bots, author_id)) AS present,
arrayFilter(handle -> NOT endsWith(handle, '/') AND (empty(handles.2) OR (has(handles.2, handle) AND NOT has(present, handle))), mentions) AS unanswered
SELECT started_at AS ts, thread_id, rally_id, trace_ids[1] AS trace_id, evidence,
    concat('No reply from @', arrayStringConcat(arraySort(arrayDistinct(unanswered)), ', @'), ' (', outcome, ')') AS summary
FROM derived_rallies FINAL
WHERE $RALLIES AND (replies = 0 OR notEmpty(handles.2)) AND NOT detached AND outcome NOT IN ('running', 'failed', 'stalled', 'no_api_key', 'debounced')
    AND position(prompt, '@') > 0 AND notEmpty(unanswered)
