-- A bot replied, and the signal that ends the dispatch did not follow within 60 s.
-- severity: warning
-- advice: The reply is there; whatever waits for the end of the dispatch is not woken. Look for a worker cut short at that time.
-- advice: `arbe thread diagnose` or any read through arbe's API repairs a stuck thread.
SELECT concat('A bot replied, but the dispatch''s terminal signal ', if(ended_at IS NULL, 'never came', concat('came ', formatReadableTimeDelta(dateDiff('second', ts, assumeNotNull(ended_at))), ' late'))) AS summary
FROM ($rally_faults) WHERE fault = 'lost_terminal'
