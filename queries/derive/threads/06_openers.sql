-- keep: openers
-- needs: touched_threads
-- One row per rally: its chat or, before a thread's first chat, the first dispatch or pi entry.
WITH firsts AS (
    SELECT * FROM ordered_entries WHERE role = 'chat'
    UNION ALL
    (SELECT * FROM ordered_entries WHERE chat_key = thread_key AND role <= 'other_dispatch' ORDER BY entry_key LIMIT 1 BY thread_key)
),
spaced AS (
    SELECT *, role = 'chat' AS has_chat,
        NOT lag(has_chat) OVER by_thread OR ts > addSeconds(lag(ts) OVER by_thread, 2) AS starts_burst
    FROM firsts
    WINDOW by_thread AS (PARTITION BY thread_key ORDER BY chat_key)
)
SELECT
    chat_key AS rally_key, thread_key, entry_key AS opener_key, entry_id AS rally_id, ts AS started_at, has_chat,
    has_chat AND starts_burst AND latest_before < ts AS starts_clear,
    -- Chats within 2 s of one another form a burst, named by its first.
    maxIf(chat_key, starts_burst) OVER so_far AS burst,
    -- A chat after 90 s of silence begins an era, which no earlier trace can claim.
    countIf(has_chat AND ts >= addSeconds(last_active_at, 90)) OVER so_far AS era
FROM spaced
WINDOW so_far AS (PARTITION BY thread_key ORDER BY chat_key ROWS UNBOUNDED PRECEDING)
