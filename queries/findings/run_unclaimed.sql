-- A workflow run was seen pending 90 s or more after it was queued.
-- severity: error
-- advice: No conductor is claiming runs. Look for conductor_down, conductor_frozen or postgres_connection_dead at that time.
SELECT if(is_first, least(since, ifNull(parseDateTime64BestEffortOrNull(attrs['enqueue_at'], 3, 'UTC'), since)), since) AS ts, until AS ended_at, thread_id, [event_id] AS evidence,
    concat('The run ', id, ' of ', attrs['task_name'], ' is pending and unclaimed') AS summary
FROM table_states WHERE table_name = 'workflow_runs' AND value = 'pending' AND addSeconds(ts, 90) <= seen_until
