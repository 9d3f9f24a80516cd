-- The cooldown held back every bot after a person's message.
-- severity: error
-- advice: Only a bot's message should ever be debounced. Check the author's kind in the agents table, and then the cooldown logic.
SELECT 'A person''s message was debounced, so no bot answered' AS summary
FROM ($rally_faults) WHERE fault = 'debounced_human'
