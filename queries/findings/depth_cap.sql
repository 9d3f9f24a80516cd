-- A rally reached the platform's limit of 8 replies in a chain. Bots that each answer once are no chain.
-- severity: warning
-- advice: Bots are answering one another until the platform stops them. Make one of them fire by mention, or lengthen its cooldown.
SELECT r.ended_at AS ts, thread_id, rally_id, trace_ids[1] AS trace_id, evidence,
    concat('The rally ran to the depth cap, with ', toString(replies), ' replies') AS summary
FROM derived_rallies AS r FINAL WHERE started_at < $UNTIL AND $RALLIES AND replies >= 8 AND length(bots) < replies AND NOT detached
