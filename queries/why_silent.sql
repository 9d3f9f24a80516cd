-- title: Why a bot stayed silent
-- description: Rallies with no reply, or in which a gate said no, and what the evidence says.
-- param: thread = '' -- only this thread
-- param: bot = '' -- judge for this bot, as the log lines name it
-- param: limit = 50 -- most rows
WITH (subtractMinutes({since:DateTime64(3, 'UTC')}, 1), addHours({until:DateTime64(3, 'UTC')}, 1)) AS period,
lines AS (
    SELECT thread_id, rally_id, chat_since, chat_until, toString(bot) AS bot, toString(verdict) AS said FROM gate_verdicts WHERE ts BETWEEN period.1 AND period.2
    UNION ALL
    SELECT thread_id, rally_id, chat_since, chat_until, toString(bot), 'turn' FROM turns WHERE ts BETWEEN period.1 AND period.2
),
heard AS (
    SELECT
        thread_id, rally_id, {bot:String} AS wanted,
        arraySort(groupUniqArrayIf(bot, said = 'no' AND (wanted = '' OR bot = wanted))) AS refused,
        countIf(said IN ('yes', 'turn') AND (wanted = '' OR bot = wanted)) AS fired,
        countIf(said = 'unknown' AND (wanted = '' OR bot = wanted)) AS unreadable,
        wanted != '' AND countIf(said = 'turn' AND bot = wanted) > 0 AS took_turn,
        wanted != '' AND countIf(bot = wanted) = 0 AND countIf(said != 'turn') > 0 AS only_others
    FROM lines
    WHERE {thread:String} = '' OR thread_id = {thread:String}
    GROUP BY thread_id, rally_id
),
contested AS (
    SELECT 1 AS one, assumeNotNull(chat_since) AS contested_since, max(assumeNotNull(chat_until)) OVER (ORDER BY chat_since) AS contested_until
    FROM lines WHERE chat_since IS NOT NULL
)
SELECT
    started_at, rally_id, thread_id, outcome,
    multiIf(
        outcome = 'failed' AND replies = 0, concat('the dispatch failed', if(error = '', '', ': '), error),
        notEmpty(refused), concat('the gate said no to ', arrayStringConcat(refused, ', '), if(fired > 0 AND replies = 0, ', and another bot fired and stayed silent', '')),
        outcome = 'no_targets', 'the thread has no bot but the author',
        outcome = 'no_api_key', 'the provider key is not set',
        outcome = 'debounced', 'the cooldown held back every bot',
        outcome = 'stalled', 'the dispatch never ended, or never began',
        outcome = 'running', 'it may still answer',
        outcome != 'filtered', concat('the rally ended as ', outcome),
        fired > 0, 'a bot fired and stayed silent',
        unreadable > 0, 'a gate was asked, but its verdict could not be read',
        started_at <= contested_until, 'unknown: its log lines cannot be told from those of another rally at the same moment',
        gate_no IS NULL, 'unknown: the worker''s logs were not being collected, and only they tell the gate from a silent bot or the ambient cap',
        'probably the ambient cap: the worker''s logs cover that time, and show no gate and no turn'
    ) AS why,
    prompt
FROM (SELECT *, 1 AS one FROM bare_rallies) AS r LEFT JOIN heard USING (thread_id, rally_id)
ASOF LEFT JOIN contested ON r.one = contested.one AND started_at >= contested_since
WHERE started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
    AND (replies = 0 OR (notEmpty(refused) AND NOT took_turn)) AND NOT only_others
ORDER BY started_at DESC, rally_id
LIMIT {limit:UInt32}
