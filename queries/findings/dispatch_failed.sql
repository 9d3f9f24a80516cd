-- A dispatch, a bot's last message or a detached run ended in an error.
-- severity: error
SELECT
    concat(if(detached, 'The run', 'The dispatch'), ' failed (', multiIf(
        match(error, '(?i)\\b402\\b|credit|billing|payment|insufficient.funds|balance'), 'billing',
        match(error, '(?i)\\b429\\b|quota|rate.?limit|too many requests|key limit|resource.exhausted'), 'quota',
        match(error, '(?i)\\b40[13]\\b|unauthori[sz]ed|forbidden|authenticat|no auth|api.?key|permission'), 'auth',
        'other') AS class, ')', if(error = '', '', ': '), error) AS summary,
    multiIf(
        class = 'billing', 'The provider account is out of credit. Top it up, or give the house a key of its own, then send the message again.',
        class = 'quota', 'The provider is limiting this key. Wait, raise its limit or move the bot to another model, then send the message again.',
        class = 'auth', 'The provider refused the key. Replace it where the worker or the house keeps it, then send the message again.',
        'Read the error, and the worker''s lines in `rallylog rally`. If it was passing, send the message again.') AS advice
FROM ($rally_faults) WHERE fault = 'dispatch_failed'
