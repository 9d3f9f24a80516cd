package main

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
)

var onShards = flag.Bool("shards", false, "also compare the commands on two shards with one server")

// sameOn checks that a command prints the same for both, and ends with the same code.
func sameOn(one, other *user, args ...string) {
	one.t.Helper()
	command := one.command(args...)
	want, _ := command.Output()
	got, _ := other.run(command.ProcessState.ExitCode(), args...)
	if len(want) == 0 {
		one.t.Errorf("%q prints nothing", args)
	}
	storetest.SameRows(one.t, strings.Join(args, " "), strings.Split(got, "\n"), strings.Split(string(want), "\n"))
}

func TestCommandsOnShards(t *testing.T) {
	if !*onShards {
		t.Skip("slow: run it with -shards")
	}
	one := newUser(t)
	_, servers := storetest.Shards(t, documentedUsers(t))
	as := func(name string) *user { return userOf(t).at(servers[0].URL(name, "pw") + "?cluster=pair") }
	admin, upkeep, sharded := as("admin"), as("upkeep"), as("rallylog")
	captures := t.TempDir()
	storetest.Must(t, sample.Demo().Write(captures))

	script, _ := admin.run(0, "migrate", "--print")
	mentions(t, script, "CREATE DATABASE IF NOT EXISTS `rallylog` ON CLUSTER `pair`", "stored_events_local ON CLUSTER `pair`", "distributed_foreground_insert = '1'")
	admin.run(0, "migrate")
	one.run(0, "import", captures)
	backup := filepath.Join(one.folder, "all.zip")
	one.run(0, "backup", backup)
	upkeep.run(0, "restore", backup)

	ids := strings.Split(one.sql("SELECT rally_id, thread_id, trace_ids[1], addSeconds(ended_at, 30) FROM rallies WHERE outcome = 'lost_terminal' ORDER BY started_at LIMIT 1"), ",")
	rally, thread, trace := ids[0], ids[1], ids[2]
	session := strings.Split(one.sql("SELECT session_id, trace_id FROM tether_sessions WHERE status != 'COMPLETED' ORDER BY ALL LIMIT 1"), ",")
	for _, args := range [][]string{
		{"rally", rally[:8]}, {"trace", trace}, {"trace", session[1]}, {"diagnose", thread, "--full"}, {"diagnose", session[0]},
		{"diagnose", thread, "--at", ids[3]}, {"search", "gate", "verdict"}, {"search", "the", "--thread", thread},
		{"report", "--since", "2026-06-03", "--until", "2026-06-05"},
	} {
		sameOn(one, sharded, args...)
	}
	tail := sharded.command("tail", "--thread", thread)
	said := sharded.start(tail)
	h := sample.New(9)
	h.Thread(thread).Chat("ann", "quokka")
	sharded.load(h)
	sharded.await("true", func() string { return fmt.Sprint(strings.Contains(said.String(), "quokka")) })
	storetest.Must(t, tail.Process.Kill())
	one.load(h)

	const totals = `SELECT (SELECT (count(), sum(cityHash64(event_id, trace_id, rally_id, message, raw))) FROM timeline),
		(SELECT (count(), sum(cost_usd), sum(cityHash64(rally_id, outcome, prompt))) FROM rallies), (SELECT (count(), sum(cost_usd), uniqExact(model)) FROM charges)`
	daysSince := int(time.Since(sample.Start).Hours() / 24)
	for _, args := range [][]string{{"erase", "--thread", thread, "--yes"}, {"reparse"}, {"retention", "--text", fmt.Sprint(daysSince-1, "d"), "--yes"}} {
		before := one.sql(totals)
		for _, u := range []*user{one, upkeep} {
			u.write("rallylog.toml", "[mapping.ledger]\nmodel = [\"seam\"]\n")
			u.run(0, args...)
		}
		after := one.sql(totals)
		if sharded.expect(totals, after); after == before {
			t.Errorf("%q changed nothing", args)
		}
	}

	// With a shard away there is no answer, rather than half of one.
	storetest.Must(t, services.Stop(t.Context(), servers[1].Path))
	sharded.run(1, "sql", "SELECT count() FROM events")
	servers[1].Host(services.ClickHouseNative)
	sameOn(one, sharded, "sql", "SELECT count() FROM events")
}
