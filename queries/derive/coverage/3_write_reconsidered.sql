-- append: derived_reconsidered
-- needs: touched_sources
-- The lines and charges that new coverage may displace, or a new gap restore.
WITH (
    SELECT (subtractSeconds(min(since), 1), addSeconds(max(until), 1))
    FROM stored_spans WHERE round > {settled:UInt64} AND source IN ('ledger', 'unjoinable ledger', 'posthog', 'wrangler')
) AS changed
SELECT DISTINCT slot, charge_key, {round:UInt64} FROM stored_provisional WHERE ts BETWEEN changed.1 AND changed.2
