package postgres

import (
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

func start(t *testing.T) (*testkit.Postgres, Config, *testkit.Queue) {
	t.Parallel()
	brisk := ingest.Lasting(30 * time.Millisecond)
	db := testkit.StartPostgres(t)
	return db, Config{URL: db.URL, LedgerEvery: brisk, TablesEvery: brisk}, &testkit.Queue{}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestLedgerFindsLateCommitsAndKeepsLookalikesApart(t *testing.T) {
	db, cfg, q := start(t)
	db.Exec(`ALTER TABLE usage_events DROP COLUMN id`)
	at := time.Now().Add(-time.Minute)
	const insert = `INSERT INTO usage_events (created_at, trace_id, cost_usd) VALUES ($1, 'trace', 0.000001230001)`
	db.Exec(insert, at)
	db.Exec(insert, time.Now())
	testkit.Supervise(t, q, NewLedger(cfg))
	q.Await(t, 2)
	db.Exec(insert, at)
	events := q.Await(t, 3)
	if events[2].Raw != events[0].Raw || events[2].ID == events[0].ID || !strings.Contains(events[2].Raw, "0.000001230001") {
		t.Errorf("got %+v", events)
	}
}

func TestLedgerBackfillsInPages(t *testing.T) {
	db, cfg, q := start(t)
	const rows = 2*pageRows + 500
	first := time.Now().Add(-24 * time.Hour).Truncate(time.Second)
	db.Exec(`INSERT INTO usage_events (created_at, cost_usd)
		SELECT $1::timestamptz + i * interval '130 ms', 1 FROM generate_series(0, $2::int) i`, first, rows-1)
	running := testkit.Supervise(t, q, NewLedger(cfg))
	running.Await(t, ingest.Running)
	running.Stop()
	q.Await(t, rows)

	covered := first.UnixMilli()
	for _, span := range q.Spans(normalize.Ledger) {
		if span.Since != covered {
			t.Errorf("%+v does not begin at %d", span, covered)
		}
		covered = span.Until
	}
	if behind := time.Since(time.UnixMilli(covered)); behind < DefaultLateRows || behind > time.Hour {
		t.Errorf("coverage is %s behind", behind)
	}
}

func TestRowLevelSecurityGivesNoCoverageUntilItIsLifted(t *testing.T) {
	db, cfg, q := start(t)
	db.Exec(`INSERT INTO usage_events (created_at, cost_usd) VALUES (now() - interval '1 day', 1);
		INSERT INTO threads (id) VALUES ('t1');
		ALTER TABLE usage_events ENABLE ROW LEVEL SECURITY; ALTER TABLE threads ENABLE ROW LEVEL SECURITY;
		ALTER ROLE rallylog NOBYPASSRLS`)
	directory := NewDirectory(cfg)
	defer directory.Close()
	_, listErr := directory.Threads(t.Context())
	for _, err := range []error{NewLedger(cfg).Check(t.Context()), NewTables(cfg).Check(t.Context()), listErr} {
		wantError(t, err, "row-level security", `ALTER ROLE "rallylog" BYPASSRLS`)
	}
	for _, c := range []ingest.Collector{NewLedger(cfg), NewTables(cfg)} {
		running := testkit.Supervise(t, q, c)
		running.Await(t, ingest.Running)
		running.Stop()
	}
	if q.SpanReports() > 0 {
		t.Error("a filtered role gave coverage")
	}

	db.Exec(`ALTER ROLE rallylog BYPASSRLS`)
	testkit.Supervise(t, q, NewLedger(cfg), NewTables(cfg))
	q.Await(t, 2)
	testkit.Eventually(t, "coverage", func() bool { return len(q.Spans(normalize.Ledger)) > 0 && len(q.Spans(normalize.Postgres)) > 0 })
}

func TestTablesRecordEachChangeAndDisappearance(t *testing.T) {
	db, cfg, q := start(t)
	db.Exec(`INSERT INTO absurd.t_default (task_id, task_name, params, state) VALUES ('run', 'digest', '{"thread_id":"t1"}', 'pending')`)
	testkit.Supervise(t, q, NewTables(cfg))
	for i, step := range []struct{ sql, want string }{
		{`SELECT`, `"pending"`},
		{`UPDATE absurd.t_default SET state = 'running'`, `"running"`},
		{`UPDATE absurd.t_default SET state = 'pending'`, `"pending"`},
		{`DELETE FROM absurd.t_default`, `"` + GoneField + `":true`},
	} {
		db.Exec(step.sql)
		if e := q.Await(t, i+1)[i]; e.Kind != runsName || !strings.Contains(e.Raw, step.want) {
			t.Errorf("after %s got %s %s", step.sql, e.Kind, e.Raw)
		}
	}
}

func TestPrivateColumnsAndTablesAreNeverRead(t *testing.T) {
	db, cfg, q := start(t)
	db.Exec(`ALTER TABLE houses ADD COLUMN openrouter_api_key text, ADD COLUMN webhook_secret text, ADD COLUMN max_tokens int;
		INSERT INTO houses VALUES ('h', 'House', 'hidden', 'hidden', 5);
		INSERT INTO agents VALUES ('a', 'Ada', 'model', 'bot', 'hidden');
		INSERT INTO secrets VALUES ('s', 'hidden')`)
	running := testkit.Supervise(t, q, NewTables(cfg))
	running.Await(t, ingest.Running)
	events := q.Await(t, 2)
	if slices.ContainsFunc(events, func(e testkit.Event) bool { return strings.Contains(e.Raw, "hidden") }) || !strings.Contains(events[1].Raw, "max_tokens") {
		t.Errorf("got %+v", events)
	}
}

func TestCheckSaysHowToFix(t *testing.T) {
	db, cfg, _ := start(t)
	ledger := func(cfg Config) error { return NewLedger(cfg).Check(t.Context()) }
	wantError(t, ledger(Config{}), "set DATABASE_URL")
	wantError(t, ledger(Config{URL: strings.Replace(cfg.URL, testkit.PostgresPassword, "wrong", 1)}), "password authentication failed")
	wantError(t, ledger(Config{URL: cfg.URL, Schema: "other"}), "no table other.usage_events", "`schema`")
	if err := ledger(Config{URL: "postgres://rallylog:hunter%2@x@127.0.0.1:1/db"}); err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("a malformed URL gives %v", err)
	}

	db.Exec(`REVOKE SELECT ON usage_events, agents FROM rallylog; REVOKE USAGE ON SCHEMA absurd FROM rallylog;
		GRANT SELECT (id, name) ON agents TO rallylog; DROP TABLE sandboxes`)
	wantError(t, ledger(cfg), `GRANT SELECT ON "public"."usage_events" TO "rallylog"`)
	err := NewTables(cfg).Check(t.Context())
	if wantError(t, err, `GRANT USAGE ON SCHEMA "absurd"`); err != nil && strings.Contains(err.Error(), "agents") {
		t.Errorf("a grant of some columns should do: %v", err)
	}
}
