package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

func TestEraseAndBackupBesideARun(t *testing.T) {
	u := newUser(t)
	h, _ := sample.Generate(1, 40)
	storetest.Must(t, h.Write(filepath.Join(u.folder, "captures")))
	u.run(0, "import", "captures")
	thread := h.Threads[0].ID
	const money = "SELECT count(), sum(cost_usd) FROM charges"
	total, others := u.sql(money), u.sql("SELECT count() FROM rallies WHERE thread_id != '"+thread+"'")
	u.write("rallylog.toml", "listen = \"127.0.0.1:0\"\n[[files]]\npaths = [\"live/*\"]\n")
	run := u.startRun()

	shown, said := u.run(1, "erase", "--thread", thread)
	mentions(t, shown, "removed", "stream", "anonymised", "ledger")
	mentions(t, said, "nothing was changed", "--yes")
	u.expect("SELECT count() > 0 FROM rallies WHERE thread_id = '"+thread+"'", "1")

	// A person agrees, and the command is killed once it has begun to delete.
	keyboard, terminal, err := pty.Open()
	storetest.Must(t, err)
	defer keyboard.Close()
	defer terminal.Close()
	erase := u.command("erase", "--thread", thread)
	erase.Stdin = terminal
	u.start(erase)
	_, err = keyboard.WriteString("y\n")
	storetest.Must(t, err)
	u.await("1", func() string { return u.sql("SELECT count() > 0 FROM upkeep_jobs") })
	storetest.Must(t, erase.Process.Kill())
	_, said = u.run(0, "erase", "--thread", thread, "--yes")
	mentions(t, said, "found nothing left")
	u.expect(money, total)

	u.write("live/arbe-thread-"+thread+".json", testkit.Chat("back again", time.Now())+"\n")
	u.write("live/arbe-thread-new.json", testkit.Chat("welcome", time.Now())+"\n")
	u.await("welcome", func() string { return u.sql("SELECT prompt FROM rallies WHERE thread_id IN ('new', '" + thread + "')") })
	u.expect("SELECT count() FROM rallies WHERE thread_id != 'new'", others)

	storetest.Must(t, os.MkdirAll(filepath.Join(u.data, "library/queries"), 0o700))
	storetest.Must(t, os.WriteFile(filepath.Join(u.data, "library/queries/mine.sql"), []byte("SELECT prompt FROM rallies WHERE thread_id = 'new'"), 0o600))
	u.run(0, "backup", "all.zip")
	if about, err := os.Stat(filepath.Join(u.folder, "all.zip")); err != nil || about.Mode() != 0o600 {
		t.Errorf("the backup: %v, %v", about, err)
	}
	_, said = u.run(1, "backup", "all.zip")
	mentions(t, said, "replaces nothing")
	_, said = u.run(1, "restore", "all.zip")
	mentions(t, said, "stop it")
	run.stop()
	omits(t, run.said.String(), "loading failed", thread)

	u.data = storetest.Dir(t)
	u.run(1, "restore", "rallylog.toml")
	if entries, _ := os.ReadDir(u.data); len(entries) > 0 {
		t.Errorf("a refused restore left %v", entries)
	}
	u.run(0, "restore", "all.zip")
	u.expect(money, total)
	mine, _ := u.run(0, "query", "mine")
	mentions(t, mine, "welcome")
}

func TestRejectsAreRetriedAndEventsReparsed(t *testing.T) {
	u := newUser(t)
	u.write("usage.csv", `id,created_at,seam,cost_usd,span
u1,2026-06-03 10:00:00,reply,1,t1
u2,2026-06-03 12:00:00,reply,2,t2,haiku
u3,never,reply,4,t3
`)
	u.write("entries.jsonl", `{"id":"e1","ts":1780480800000,"threadId":"a","payload":{"type":"chat","text":"one"}}
{"id":"e2","ts":1780480800000,"payload":{"type":"chat","text":"two"}}
`)
	u.run(4, "import", "usage.csv", "entries.jsonl")
	listed, _ := u.run(0, "rejects", "list", "--origin", "usage", "--format", "csv")
	mentions(t, listed, "usage.csv:3", "6 cells for 5 columns", "usage.csv:4")
	omits(t, listed, "entries")

	u.run(0, "rejects", "retry", "--origin", "entries", "--thread", "b")
	_, said := u.run(4, "rejects", "retry", "--header", "id,created_at,seam,cost_usd,span,model", "--tz", "+02:00")
	mentions(t, said, "Read 1 of 2 rejects; 1 left", "usage.csv:4", "never")
	u.expect("SELECT thread_id, prompt FROM rallies ORDER BY ALL", "a,one\nb,two")

	u.write("rallylog.toml", "[mapping.ledger]\ntrace = [\"span\"]\n")
	_, said = u.run(0, "reparse", "--dry-run")
	mentions(t, said, "would change 2 events")
	_, said = u.run(0, "reparse")
	mentions(t, said, "changed 2 events")
	u.expect("SELECT trace_id, toHour(ts), model, cost_usd FROM charges ORDER BY ALL", "t1,10,,1\nt2,10,haiku,2")
}

func TestOddTimesAndTenYearsLoadAndExpire(t *testing.T) {
	u := newUser(t)
	var entries strings.Builder
	add := func(text string, ts any) {
		fmt.Fprintf(&entries, `{"id":"%v","ts":%[1]v,"threadId":"a","payload":{"type":"chat","text":"%s"}}`+"\n", ts, text)
	}
	year := time.Now().Year()
	for month := range 132 {
		add("monthly", time.Date(year-12, time.Month(month+1), 15, 0, 0, 0, 0, time.UTC).UnixMilli())
	}
	add("seconds", 1_400_000_000)
	for _, absurd := range []int64{0, 86_400, -1, 253_402_300_799, 253_402_300_799_000} {
		add("absurd", absurd)
	}
	u.write("entries.jsonl", entries.String())
	u.write("usage.csv", "id,created_at,cost_usd,trace_id\nu0,2020-01-01T00:00:00Z,1,t\nu1,1970-01-01T00:00:00Z,1,t\nu2,9999-12-31T23:59:59Z,1,t\n")
	u.run(4, "import", "entries.jsonl", "usage.csv")
	u.expect("SELECT uniqExact(toYYYYMM(started_at)), countIf(toDayOfMonth(started_at) = 15) FROM rallies WHERE prompt = 'monthly'", "132,132")
	u.expect("SELECT toString(started_at) FROM rallies WHERE prompt != 'monthly'", "2014-05-13 16:53:20.000")
	u.expect("SELECT count(), (SELECT count() FROM charges) FROM rejects", "7,1")

	shown, _ := u.run(0, "retention")
	mentions(t, shown, "text  off", "all   off")
	_, said := u.run(1, "retention", "--all", "300d")
	mentions(t, said, "removes 134 events", "--yes")
	u.run(1, "retention", "--all", "12")
	shown, _ = u.run(0, "retention", "--all", "300d", "--yes")
	mentions(t, shown, "text  off", "all   300d")
	u.expect("SELECT count() FROM events", "0")
}
