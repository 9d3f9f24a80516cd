package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"rallylog/internal/testkit"
)

func TestDoctorTriesEverySource(t *testing.T) {
	u := newUser(t)
	p := testkit.StartPlatform(t, time.Second)
	u.env = p.Environment()
	u.write("rallylog.toml", p.Config(nil))
	p.Postgres.Exec(`INSERT INTO threads (id) VALUES ('t1')`)
	p.Streams.Append("t1", testkit.Chat("hello", time.Now()))
	verdicts := u.parts("doctor")
	for _, name := range []string{"nats", "clickhouse", "listen", "streams", "wrangler:www", "conductor", "ledger", "tables", "posthog", "push"} {
		if verdicts[name]["result"] != "ok" {
			t.Errorf("%s: %v", name, verdicts[name])
		}
	}

	const remedy = `ALTER ROLE "rallylog" BYPASSRLS`
	p.Postgres.Exec(`ALTER ROLE rallylog NOBYPASSRLS; ALTER TABLE usage_events ENABLE ROW LEVEL SECURITY`)
	p.Wrangler.SetDown(true)
	out, _ := u.run(1, "doctor")
	mentions(t, out, "ledger: row-level security may hide rows of public.usage_events", remedy, "wrangler login")
	omits(t, out, "\x1b", testkit.PostgresPassword)
	p.Postgres.Exec(remedy)
	p.Wrangler.SetDown(false)
	u.run(0, "doctor")
	u.expect("SELECT count() FROM events", "0")
}

func TestAFailingSourceShowsWithoutItsSecretOrControlSequences(t *testing.T) {
	const secret = "made-up-stream-secret"
	rude := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "\x1b]0;title\a\u009b2J who is "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	defer rude.Close()
	p := newPusher(t)
	p.env = append(p.env, "DURABLE_STREAMS_URL="+rude.URL, "DURABLE_STREAMS_SECRET="+secret)
	p.write("rallylog.toml", fmt.Sprintf("listen = %q\n[push]\nlisten = %q\n[streams]\nthreads = ['t1']\n", p.listen, p.push))
	run := p.startRun()
	p.awaitState("streams", "retrying")
	p.send()
	if push := p.awaitState("push", "running"); push["events"] != 1.0 || push["lag_s"] == nil {
		t.Errorf("the other collector: %v", push)
	}

	status, _ := p.run(0, "status")
	csv, _ := p.run(0, "status", "--format", "csv")
	diagnosis, _ := p.run(1, "doctor")
	_, metrics := testkit.Get(p.listen, "/metrics")
	mentions(t, metrics, `rallylog_collector_up{collector="streams"} 0`)
	omits(t, metrics, secret, "401:")
	run.stop()
	for _, text := range []string{status, csv, diagnosis, run.said.String()} {
		mentions(t, text, "HTTP 401", "check DURABLE_STREAMS_SECRET")
		omits(t, text, secret, "\x1b", "\a", "\u009b")
	}
}
