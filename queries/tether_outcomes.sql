-- title: Tether outcomes and tokens, by model and skill
-- description: How sessions stand, and what they took. A pipeline counts as its stages.
SELECT
    model, skill, count() AS sessions, countIf(status = 'COMPLETED') AS completed, countIf(status = 'FAILED') AS failed, countIf(status = 'WAITING_INPUT') AS waiting,
    round(100 * completed / nullIf(completed + failed + waiting, 0), 1) AS percent_completed, round(avg(steps), 1) AS mean_steps,
    sum(prompt_tokens) AS prompt_tokens, sum(completion_tokens) AS completion_tokens
FROM tether_sessions
WHERE NOT is_pipeline AND started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
GROUP BY model, skill
ORDER BY sessions DESC, model, skill
