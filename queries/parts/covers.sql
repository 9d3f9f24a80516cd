-- For a WITH: covers(edges.ledger, ts) tells whether that source covers that time.
-- Times are doubled, so that a stretch can begin at an odd edge and end at an even one.
(
    WITH [2 * toUnixTimestamp64Milli(since) + 1, 2 * toUnixTimestamp64Milli(until) + 2] AS ends
    SELECT CAST((
        arrayPushFront(groupArrayArrayIf(ends, source = 'wrangler'), 0),
        arrayPushFront(groupArrayArrayIf(ends, source = 'ledger'), 0),
        arrayPushFront(groupArrayArrayIf(ends, source = 'posthog'), 0)
    ), 'Tuple(wrangler Array(Int64), ledger Array(Int64), posthog Array(Int64))')
    FROM derived_coverage FINAL
) AS edges,
(source_edges, at) -> roundDown(2 * toUnixTimestamp64Milli(at) + 1, source_edges) % 2 = 1 AS covers
