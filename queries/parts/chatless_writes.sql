-- The worker accepted an entry, and no chat followed.
SELECT 1 FROM derived_lines WHERE wrote_no_chat AND ts >= $SINCE AND ts < $UNTIL AND $THREADS
