-- A workflow run was seen pending 90 s or more after it was queued.
-- severity: error
-- advice: No conductor is claiming runs. Look for conductor_down, conductor_frozen or postgres_connection_dead at that time.
SELECT queued_at AS ts, until AS ended_at, concat('The run ', id, ' of ', attrs['task_name'], ' is pending and unclaimed') AS summary
FROM ($waits) WHERE value = 'pending'
    AND addSeconds(if(is_first, least(since, ifNull(parseDateTime64BestEffortOrNull(attrs['enqueue_at'], 3, 'UTC'), since)), since) AS queued_at, 90) <= seen_until
