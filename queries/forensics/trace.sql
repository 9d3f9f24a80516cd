-- Always one row: a trace may be known to the logs alone.
SELECT home.1 AS thread_id, home.2 AS rally_id, money.1 AS status, money.2 AS ledger_usd, money.3 AS posthog_usd
FROM (SELECT argMin((thread_id, rally_id), precedence) AS home FROM derived_traces FINAL WHERE trace_id = {trace:String}) AS h,
    (SELECT any((status, ledger_usd, posthog_usd)) AS money FROM spend WHERE trace_id = {trace:String}) AS m
