-- Each measure in a period, and in the one of the same length before it.
WITH {since:DateTime64(3, 'UTC')} AS start, subtractMilliseconds(start, dateDiff('millisecond', start, {until:DateTime64(3, 'UTC')})) AS earlier,
measures AS (
    SELECT started_at AS ts, measure.1 AS rank, measure.2 AS name, toDecimal128(measure.3, 12) AS amount FROM bare_rallies
    ARRAY JOIN [(1, 'Rallies', 1), (2, concat('Rallies: ', outcome), 1), (3, 'Replies', replies), (4, 'Replies with no price', unpriced_replies),
        (5, 'Tool errors', tool_errors), (6, 'Gate verdicts: yes', gate_yes), (7, 'Gate verdicts: no', gate_no)] AS measure
    WHERE started_at >= earlier AND started_at < {until:DateTime64(3, 'UTC')}
    UNION ALL
    SELECT ts, 8, 'Spend (USD)', cost_usd FROM bare_charges WHERE ts >= earlier AND ts < {until:DateTime64(3, 'UTC')}
)
SELECT name AS Measure,
    if(countIf(ts < start) = 0 AND rank <= 5, 0, sumIf(amount, ts < start)) AS Before,
    if(countIf(ts >= start) = 0 AND rank <= 5, 0, sumIf(amount, ts >= start)) AS During,
    During - Before AS Change
FROM measures GROUP BY rank, name ORDER BY rank, During DESC, name
