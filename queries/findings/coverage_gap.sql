-- A source was blind for a time.
-- severity: warning
SELECT since AS ts, until AS ended_at, thread_id, concat(source, ' has a gap in its coverage (', cause, ')') AS summary,
    concat('What is missing from this time proves nothing. ', multiIf(
        cause = 'sampling', 'Cloudflare samples a busy tail: filter it, or use Logpush or a Tail Worker.',
        cause = 'truncated', 'An invocation logged over 256 KB, and its later lines are lost: log less.',
        source IN ('ledger', 'posthog'), 'Import an export of that time to close it.',
        'Keep `rallylog run` going; `rallylog status` shows a collector''s last error.')) AS advice
FROM gaps
