-- A bot was skipped for want of a provider key, whether or not another one replied.
-- severity: error
-- advice: Set the provider's key for this bot's model (OPENROUTER_API_KEY for the default one), then send the message again.
SELECT if(replies = 0, 'No bot could answer: the provider key is not set', 'One bot answered, but another has no provider key') AS summary
FROM ($rally_faults) WHERE fault = 'no_api_key'
