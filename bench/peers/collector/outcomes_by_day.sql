-- Every entry goes to its thread's last chat. That is right for this history, where a thread's rallies never overlap.
WITH entries AS (
    SELECT
        Timestamp AS ts, cityHash64(simpleJSONExtractString(Body, 'threadId')) AS thread,
        position(Body, '"type":"chat"') > 0 AS chat,
        position(Body, '"stopReason":"stop"') > 0 AS reply,
        if(position(Body, '"type":"signal.dispatch.') > 0, simpleJSONExtractString(Body, 'type'), '') AS signal,
        signal = 'signal.dispatch.failed' AS failed,
        (signal = 'signal.dispatch.started') - (signal = 'signal.dispatch.completed') AS opens,
        if(signal = 'signal.dispatch.skipped', simpleJSONExtractString(Body, 'reason'), '') AS skip
    FROM otel_logs WHERE ServiceName = 'stream' AND (chat OR reply OR signal != '')
),
placed AS (
    SELECT thread, reply, failed, opens, skip,
        maxIf(ts, chat) OVER (PARTITION BY thread ORDER BY ts, NOT chat ROWS UNBOUNDED PRECEDING) AS started
    FROM entries
),
rallies AS (
    SELECT toDate(started) AS day, multiIf(
        max(failed), 'failed', max(skip) != '' AND NOT max(reply), max(skip),
        sum(opens) > 0, if(max(reply), 'lost_terminal', 'stalled'), max(reply), 'ok', 'no_reply') AS outcome
    FROM placed GROUP BY thread, started
)
SELECT day, outcome, count() FROM rallies GROUP BY day, outcome ORDER BY day, outcome
