-- The conductor reports a freeze when it is over, so the freeze lies before its line.
-- severity: warning
-- advice: Fly paused the machine, and no workflow advanced meanwhile. Turn off its automatic stop or suspend, or keep one machine always running.
SELECT subtractMilliseconds(n.ts, toInt64(1000 * toFloat64OrZero(attrs['frozen_s']))) AS ts, n.ts AS ended_at, [event_id] AS evidence,
    concat('The conductor was frozen for ', formatReadableTimeDelta(round(toFloat64OrZero(attrs['frozen_s'])))) AS summary
FROM stored_notable AS n FINAL WHERE source = 'conductor' AND kind = 'loop' AND attrs['frozen_s'] != '' AND n.ts >= $SINCE
