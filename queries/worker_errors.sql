-- title: Worker errors
-- description: Exceptions, error lines, and invocations that did not end well, grouped with ids and long numbers taken out.
-- param: limit = 50 -- most rows
SELECT
    kind,
    replaceRegexpAll(
        if(kind = 'invocation', trimBoth(concat(attrs['outcome'], ' ', attrs['status'], ' ', attrs['method'], ' ', attrs['path'])), leftUTF8(message, 200)),
        '[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}|[0-9]{4,}', '*') AS error,
    count() AS times, min(ts) AS first_at, max(ts) AS last_at
FROM events
WHERE source = 'wrangler' AND ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND if(kind = 'invocation', attrs['outcome'] NOT IN ('ok', '') OR toUInt16OrZero(attrs['status']) >= 500, level = 'error')
GROUP BY kind, error
ORDER BY times DESC, error
LIMIT {limit:UInt32}
