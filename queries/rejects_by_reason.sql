-- title: Rejects by reason
-- description: The records that could not be read, whenever that was, with one place for each reason.
-- param: limit = 50 -- most rows
SELECT source, reason, count() AS records, min(origin) AS example FROM rejects
GROUP BY source, reason
ORDER BY records DESC, reason
LIMIT {limit:UInt32}
