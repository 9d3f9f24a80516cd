-- The threads whose row changed, or in which a rally ended, in the period.
SELECT thread_id FROM stored_notable WHERE source = 'postgres' AND kind = 'threads' AND ts >= $EARLIEST AND ts < $UNTIL AND $THREADS
UNION ALL
SELECT thread_id FROM derived_rallies WHERE ended_at >= $EARLIEST AND started_at < $UNTIL AND $THREADS
