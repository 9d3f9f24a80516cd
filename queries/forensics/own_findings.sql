SELECT ts, ended_at, kind, severity, summary, advice FROM ($findings) ORDER BY ts, kind LIMIT 100
