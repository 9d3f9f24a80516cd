-- title: How far each source is covered
-- description: silent_minutes is the time since then, for a source that a collector follows. A stream is covered only near its entries, and is left out.
SELECT source, max(until) AS covered_until, if(countIf(how LIKE '%live%') > 0, dateDiff('minute', covered_until, least(now64(3, 'UTC'), {until:DateTime64(3, 'UTC')})), NULL) AS silent_minutes
FROM coverage WHERE source != 'stream' AND until >= {since:DateTime64(3, 'UTC')}
GROUP BY source
ORDER BY source
