-- Millionths of a dollar: each trace's total in the ledger, else in PostHog.
WITH charges AS (
    SELECT
        toDate(Timestamp) AS day, ServiceName = 'ledger' AS in_ledger,
        if(in_ledger, simpleJSONExtractString(Body, 'trace_id'), simpleJSONExtractString(Body, '$ai_trace_id')) AS trace,
        toDecimal64(if(in_ledger, simpleJSONExtractRaw(Body, 'cost_usd'), simpleJSONExtractRaw(Body, '$ai_total_cost_usd')), 6) AS cost
    FROM otel_logs WHERE ServiceName IN ('ledger', 'posthog')
),
traces AS (
    SELECT day, if(max(in_ledger), sumIf(cost, in_ledger), sum(cost)) AS total FROM charges GROUP BY day, trace
)
SELECT day, toInt64(sum(total) * 1000000) FROM traces GROUP BY day ORDER BY day
