-- A row if five minutes passed, in or around the period, with no trace in the ledger.
WITH $covers, toUnixTimestamp64Milli($SINCE) - 600000 AS first_ms, toUnixTimestamp64Milli($UNTIL) + 600000 AS last_ms
SELECT 1 FROM derived_spend FINAL
WHERE ledger_rows > 0 AND ts BETWEEN subtractMinutes($SINCE, 10) AND addMinutes($UNTIL, 10) AND covers(edges.ledger, ts)
HAVING arrayMax(arrayDifference(arraySort(arrayConcat([first_ms, last_ms], groupArray(toUnixTimestamp64Milli(ts)))))) >= 300000
