-- title: Why a bot stayed silent
-- description: Rallies with no reply, or in which a gate said no, and what the evidence says.
-- param: thread = '' -- only this thread
-- param: bot = '' -- judge for this bot, as the log lines name it
-- param: limit = 50 -- most rows
WITH lines AS (
    SELECT thread_id, rally_id, toString(bot) AS bot, toString(verdict) AS said FROM gate_verdicts WHERE ts >= subtractMinutes({since:DateTime64(3, 'UTC')}, 1) AND ts < addHours({until:DateTime64(3, 'UTC')}, 1)
    UNION ALL
    SELECT thread_id, rally_id, toString(bot), 'turn' FROM turns WHERE ts >= subtractMinutes({since:DateTime64(3, 'UTC')}, 1) AND ts < addHours({until:DateTime64(3, 'UTC')}, 1)
),
heard AS (
    SELECT
        thread_id, rally_id, {bot:String} AS wanted,
        arraySort(groupUniqArrayIf(bot, said = 'no' AND (wanted = '' OR bot = wanted))) AS refused,
        countIf(said = 'yes' AND (wanted = '' OR bot = wanted)) AS admitted,
        countIf(said = 'unknown' AND (wanted = '' OR bot = wanted)) AS unreadable,
        wanted != '' AND countIf(said = 'turn' AND bot = wanted) > 0 AS took_turn,
        wanted != '' AND countIf(bot = wanted) = 0 AND countIf(said != 'turn') > 0 AS only_others
    FROM lines
    WHERE {thread:String} = '' OR thread_id = {thread:String}
    GROUP BY thread_id, rally_id
)
SELECT
    started_at, rally_id, thread_id, outcome,
    multiIf(
        outcome = 'failed' AND replies = 0, concat('the dispatch failed', if(error = '', '', ': '), error),
        notEmpty(refused), concat('the gate said no to ', arrayStringConcat(refused, ', ')),
        outcome = 'no_targets', 'the thread has no bot but the author',
        outcome = 'no_api_key', 'the provider key is not set',
        outcome = 'debounced', 'the cooldown held back every bot',
        outcome = 'stalled', 'the dispatch never ended, or never began',
        outcome = 'running', 'it may still answer',
        outcome != 'filtered', concat('the rally ended as ', outcome),
        admitted > 0, 'the gate said yes, and the bot had nothing to say',
        unreadable > 0, 'the gate''s verdict could not be read',
        gate_no IS NULL, 'filtered, and no worker log covers that time',
        'filtered, with no gate line linked: a silent bot, the ambient cap, or an unlinked line'
    ) AS why,
    prompt
FROM rallies LEFT JOIN heard USING (thread_id, rally_id)
WHERE started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
    AND (replies = 0 OR (notEmpty(refused) AND NOT took_turn)) AND NOT only_others
ORDER BY started_at DESC
LIMIT {limit:UInt32}
