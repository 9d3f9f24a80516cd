-- title: The conductor over time
-- description: Its sweeps in each period. A healthy one sweeps every 30 s; a sweep is waiting if it found a run that it could not advance.
-- param: minutes = 60 -- the length of a period
SELECT toStartOfInterval(ts, toIntervalMinute({minutes:UInt32})) AS period,
    multiIf(kind != 'reconcile', 'other line', attrs['emitted'] != '0', 'advanced', attrs['checked'] != '0', 'waiting', 'idle') AS sweep, count() AS lines
FROM conductor_lines WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
GROUP BY period, sweep
ORDER BY period, sweep
