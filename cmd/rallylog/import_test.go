package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
)

func samplePath(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "normalize", "testdata", name))
	storetest.Must(t, err)
	return path
}

func TestDemo(t *testing.T) {
	u := newUser(t)
	out, said := u.run(0, "demo")
	mentions(t, out, "lost_terminal", "ledger_missing", "marco")
	mentions(t, said, "synthetic", "Nothing was rejected")
	events := u.sql("SELECT count() FROM events")
	u.run(0, "demo")
	u.expect("SELECT count() FROM events", events)
}

func TestWranglersFormsAgree(t *testing.T) {
	for name, flags := range map[string][]string{
		"wrangler-tail.json":                  nil,
		"wrangler-pretty-en_US-UTC.txt":       {"--tz", "UTC"},
		"wrangler-pretty-en_GB-Amsterdam.txt": {"--tz", "Europe/Amsterdam"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.run(0, append([]string{"import", samplePath(t, name)}, flags...)...)
			for range 2 {
				u.expect("SELECT toDateTime(ts), bot, verdict FROM gate_verdicts", "2026-06-03T14:05:12Z,marco,yes")
				u.expect("SELECT bot, tools, rounds, calls FROM turns ORDER BY ts", ",4,,\nmarco,4,2,1")
				u.run(0, "import", samplePath(t, "wrangler-tail.json"))
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	u := newUser(t)
	const secret = "sk-or-v1-0123456789abcdef0123456789abcdef"
	u.write("in/empty.json", "")
	u.write("in/none.json", "[]")
	_, said := u.run(0, "import", "in")
	mentions(t, said, "Imported 0 events from 2 files")

	u.write("in/arbe-thread-t.jsonl", `{"id":"a","ts":1780477200000,"payload":{"type":"chat","text":"use `+secret+`"}}
{"id":"b","ts":"\u001b[2J `+secret+`","payload":{"type":"chat"}}
{"id":"c","ts":1780477300000,"payload":{"type":"chat","text":"again"}}
`)
	_, said = u.run(4, "import", "in")
	mentions(t, said, "Imported 2 events", "Rejected 1 record", "arbe-thread-t.jsonl:2")
	omits(t, said, "\x1b", secret)
	u.run(4, "import", "in")
	u.expect("SELECT source, origin FROM rejects", "stream,in/arbe-thread-t.jsonl:2")
	u.expect("SELECT count() FROM rallies", "2")
	omits(t, u.sql("SELECT * FROM rejects")+u.sql("SELECT * FROM events")+u.sql("SELECT * FROM rallies"), secret)

	_, said = u.run(1, "import", u.write("notes.txt", "Remember the milk.\n"), u.write("usage.csv", "created_at,seam,cost_usd\n2026-06-03 09:00:00+00,gate,1\n"))
	mentions(t, said, "notes.txt", "--source", "trace_id")
	u.expect("SELECT cost_usd FROM charges", "1")

	_, said = u.run(1, "import", u.write("tail.txt", "GET https://a.example/ - Ok @ 03/06/2026, 16:05:09\n"), "--tz", "+02:00")
	mentions(t, said, "--date-order")
	u.run(0, "import", "tail.txt", "--tz", "+02:00", "--date-order", "dmy")
	u.expect("SELECT ts FROM events WHERE source = 'wrangler'", "2026-06-03T14:05:09.000Z")

	for complaint, args := range map[string][]string{
		"no such file": {"absent"}, "choose from": {"in", "--source", "syslog"}, "not a zone": {"in", "--tz", "Mars"}, "FROM..TO": {"in", "--covers", "2h"},
	} {
		_, said = u.run(1, append([]string{"import"}, args...)...)
		mentions(t, said, complaint)
	}
}

func TestAPipeShowsWhileItIsOpen(t *testing.T) {
	u := newUser(t)
	command := u.command("import", "-")
	pipe, err := command.StdinPipe()
	storetest.Must(t, err)
	said := u.start(command)
	h := sample.New(1)
	for n := 1; n <= 2; n++ {
		_, err := pipe.Write(sample.JSON(h.After(time.Second).Post().Log("[dispatch.gate] bot=marco verdict=no").TailItem()))
		storetest.Must(t, err)
		u.await(fmt.Sprint(n), func() string { return u.sql("SELECT count() FROM gate_verdicts") })
	}
	// Another import goes through the first one's loader.
	u.run(0, "import", samplePath(t, "tail-worker-batches.jsonl"))
	u.expect("SELECT count() FROM gate_verdicts", "3")

	storetest.Must(t, command.Process.Signal(os.Interrupt))
	if err := command.Wait(); err != nil {
		t.Errorf("%v: %s", err, said)
	}
	mentions(t, said.String(), "Imported 4 events", "2 unlinked lines")
}

func TestImportsThatAreKilledOrRunTogether(t *testing.T) {
	u := newUser(t)
	h, played := sample.Generate(1, 4000)
	storetest.Must(t, h.Write(u.folder))
	for delay := 50 * time.Millisecond; delay < 2*time.Second; delay *= 2 {
		command := u.command("import", ".")
		u.start(command)
		time.Sleep(delay)
		_ = command.Process.Kill()
	}
	running := map[*exec.Cmd]*transcript{}
	for _, path := range []string{"streams", "wrangler.json", "usage_events.csv", "posthog.jsonl"} {
		command := u.command("import", path)
		running[command] = u.start(command)
	}
	for command, said := range running {
		if err := command.Wait(); err != nil {
			t.Errorf("%v: %s", err, said)
		}
	}
	var micros, refusals int64
	for _, rally := range played {
		micros, refusals = micros+rally.Micros, refusals+int64(rally.GateNo)
	}
	u.expect("SELECT count(), toInt64(sum(cost_usd) * 1000000), sum(gate_no) FROM rallies", fmt.Sprintf("4000,%d,%d", micros, refusals))
}

// inTerminal returns all that a command shows in a terminal of 100 columns.
func (u *user) inTerminal(args ...string) string {
	command := u.command(args...)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 100})
	storetest.Must(u.t, err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // It ends in an error on Linux.
	_ = command.Wait()
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestProgressShowsOnlyInATerminal(t *testing.T) {
	u := newUser(t)
	h, _ := sample.Generate(1, 2000)
	storetest.Must(t, h.Write(u.folder))
	mentions(t, u.inTerminal("import", "."), "\rRead", " MB", "Imported")
	_, said := u.run(0, "import", ".")
	omits(t, said, "\r", "\x1b")
}
