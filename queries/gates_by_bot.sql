-- title: Gate verdicts by bot
-- description: How often each ambient bot asked to speak, and what it was told.
-- param: thread = '' -- only this thread
SELECT
    bot, count() AS asked, countIf(verdict = 'yes') AS yes, countIf(verdict = 'no') AS no, countIf(verdict = 'unknown') AS unknown,
    round(100 * yes / nullIf(yes + no, 0), 1) AS yes_percent, countIf(link = 'none') AS unlinked
FROM gate_verdicts
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
GROUP BY bot
ORDER BY asked DESC, bot
