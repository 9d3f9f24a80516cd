-- keep: weighed_charges
-- needs: touched_charges
-- Each touched charge, and whether another capture accounts for it better.
-- A repeat is one id under a second time, as when a spreadsheet has rounded it.
WITH repeats AS (
    SELECT event_id, ts FROM records
    WHERE event_id IN (SELECT event_id FROM records GROUP BY event_id HAVING count() > 1)
    QUALIFY ts != first_value(ts) OVER (PARTITION BY event_id ORDER BY detail DESC, ts DESC)
),
-- Each provisional charge, with each kind of coverage that it gives way to.
rivalries AS (
    SELECT charge_key, event_id, ts, addMilliseconds(ts, 999 * bitTest(flags, 3)) AS latest,
        rival.1 AS rival_source, rival.2 AS rival_with_ids, rival.3 AS displaces
    FROM records
    ARRAY JOIN multiIf(
        bitTest(flags, 1), arrayConcat([('ledger', false, true), ('posthog', false, true)], if(source = 'posthog', [('unjoinable ledger', false, false)], [])),
        arrayConcat(
            if(bitTest(flags, 0), [(toString(source), true, true)], []),
            if(source = 'posthog' AND NOT traced, [('ledger', false, false)], []))) AS rival
    WHERE bitTestAny(flags, 0, 1) OR NOT traced
),
outdone AS (
    SELECT charge_key, event_id, true AS outweighed, max(displaces) AS displaced
    FROM rivalries ASOF JOIN (SELECT * FROM derived_stretches FINAL) AS s ON rival_source = source AND rival_with_ids = with_ids AND latest >= since
    WHERE ts <= until
    GROUP BY charge_key, event_id
)
SELECT
    * EXCEPT (flags, displaced),
    (event_id, ts) IN repeats AS repeated,
    NOT repeated AND NOT displaced AS stands
FROM records LEFT JOIN outdone USING (charge_key, event_id)
