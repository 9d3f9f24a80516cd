package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
)

// load imports h, captured an hour after its end unless it says otherwise.
func (u *user) load(h *sample.History) {
	u.t.Helper()
	if h.Captured.IsZero() {
		h.Captured = h.Now.Add(time.Hour)
	}
	folder := u.t.TempDir()
	storetest.Must(u.t, h.Write(folder))
	u.run(0, "import", folder)
}

// lines returns one field of each row that a command prints as JSON.
func (u *user) lines(code int, field string, args ...string) string {
	u.t.Helper()
	out, _ := u.run(code, append(args, "--format", "json")...)
	var rows []map[string]any
	storetest.Must(u.t, json.Unmarshal([]byte(out), &rows))
	var values []string
	for _, row := range rows {
		values = append(values, fmt.Sprint(row[field]))
	}
	return strings.Join(values, "\n")
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestDiagnoseExitsByTheLastRally(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	plots := map[string]struct {
		plot sample.Plot
		code int
		says string
	}{
		"healthy": {sample.Ambient, 0, "Nothing is wrong"}, "keyless": {sample.NoAPIKey, 0, "OPENROUTER_API_KEY"}, "broke": {sample.ProviderFails, 2, "out of credit"},
		"stuck": {sample.Stalls, 3, "waiting for the gate or the model"}, "lost": {sample.LosesTerminal, 3, "terminal signal never came"},
	}
	for id, c := range plots {
		thread := h.Thread(id)
		h.After(5*time.Minute).Play(thread, sample.ProviderFails, sample.InBoth)
		h.After(5*time.Minute).Play(thread, c.plot, sample.InBoth)
	}
	u.load(h)
	for id, c := range plots {
		out, _ := u.run(c.code, "diagnose", id[:3], "--full")
		mentions(t, strings.Join(strings.Fields(out), " "), c.says, "As of "+h.Captured.Format("2006-01-02T15:04:05"))
	}
	_, said := u.run(1, "diagnose", "nowhere")
	mentions(t, said, `no thread that starts with "nowhere"`)
}

func TestDiagnoseAnswersAsOfAMoment(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	h.Thread("t").Chat("ann", "one").Named("r1").Signal("started", "t1").After(100*time.Second).Reply("marco", "x").
		After(5*time.Minute).Signal("completed", "t1").After(time.Minute).Chat("ann", "two").Named("r2").Signal("failed", "t2", "error", "429")
	u.load(h)
	for _, c := range []struct {
		at, outcome, findings string
		code                  int
	}{
		{"09:01:29", "running", "[]", 0}, {"09:01:30", "stalled", "[stalled]", 3}, {"09:02:39", "running", "[]", 0},
		{"09:02:40", "lost_terminal", "[lost_terminal]", 3}, {"09:07:00", "ok", "[lost_terminal]", 0}, {"09:07:40", "failed", "[dispatch_failed]", 2},
	} {
		args := []string{"diagnose", "t", "--at", "2026-06-03 " + c.at}
		equal(t, u.lines(c.code, "outcome", args...)+u.lines(c.code, "findings", args...), c.outcome+c.findings)
	}
	out, _ := u.run(3, "diagnose", "t", "--at", "2026-06-03T11:01:35+02:00")
	mentions(t, out, "As of     2026-06-03T09:01:35.000Z\n")
	omits(t, out, "replies: x", "two")
	_, said := u.run(1, "diagnose", "t", "--at", "2026-06-02")
	mentions(t, said, "no rally yet")
}

func TestDiagnoseTellsTheCausesOfFilteredApart(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	causes := [][3]string{
		{"blind", "", "were not being collected"},
		{"refused", "[dispatch.gate] bot=polo verdict=no", "the gate said no to polo"},
		{"capped", "[usage]", "probably the ambient cap"},
		{"silent", "[dispatch.gate] bot=polo verdict=yes", "a bot fired and stayed silent"},
	}
	for _, c := range causes {
		h.After(time.Minute).Thread(c[0]).Chat("ann", "hi").Signal("skipped", c[0], "reason", "filtered")
		if c[1] != "" {
			h.Post().Log(c[1], "trace="+c[0])
		}
	}
	u.load(h)
	for _, c := range causes {
		mentions(t, u.lines(0, "cause", "diagnose", c[0]), c[2])
	}
}

func TestRallyAndTrace(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	invocation := h.Post()
	thread := h.Thread("parent").Chat("ann", "hello").Named("abc-1").Signal("started", "trace-1").After(time.Second)
	invocation.Log("[dispatch.gate] trace=trace-1 bot=marco verdict=yes")
	thread.After(time.Second).Tool("marco", "grep", "no match", true).Add("", sample.Object{"type": "signal.thread.child_created", "childThreadId": "child"})
	thread.After(500*time.Millisecond).Reply("marco", "hi").Signal("completed", "trace-1")
	h.Charge(sample.InLedger, "trace-1", "reply", 1500)
	h.Thread("child").Chunk("work").Chunk("ing").Reply("scribe", "done").Status("completed")
	thread.After(time.Minute).Chat("ann", "again").Named("abc-2")
	h.Charge(sample.InLedger, "lone", "reply", 7)
	u.load(h)

	out, _ := u.run(0, "rally", "ABC-1")
	equal(t, out, `Thread    parent
Rally     abc-1, started 2026-06-03T09:00:00.000Z
Outcome   ok, after 2.5s with 1 reply and 1 tool call (1 failed)
Cost      $0.0015
Child     child (ok)

   +0.000  stream     ann: hello
   +0.000  stream     dispatch started (trace trace-1)
   +0.000  wrangler   POST /api/threads/REDACTED/entries 200 ok
   +1.000  wrangler   the gate says YES to marco
   +2.000  stream     marco calls grep
   +2.000  stream     grep fails: no match
   +2.000  stream     thread child created (trace trace-1)
   +2.500  stream     marco replies: hi
   +2.500  stream     dispatch completed (trace trace-1)
   +2.500  ledger     $0.0015 for a reply by anthropic/claude-haiku-4.5
`)
	out, _ = u.run(0, "trace", "tr")
	mentions(t, out, "Trace     trace-1", "ledger $0.0015, PostHog nothing", "ann: hello", "the gate says YES", "Child     child")
	out, _ = u.run(0, "trace", "lone")
	mentions(t, out, "which no collected stream shows", "$0.000007")
	equal(t, u.lines(0, "rally_id", "query", "recent_rallies", "-p", "thread=par"), "abc-2\nabc-1")
	_, said := u.run(1, "rally", "abc")
	mentions(t, said, "more than one rally", "abc-1, abc-2")
}

func TestRallyShowsLinesThatMayBeItsOwn(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	h.Post().Log("[dispatch.gate] bot=marco verdict=no")
	h.Thread("a").Chat("ann", "one").Named("r1")
	h.Thread("b").Chat("ann", "two").Named("r2").Signal("skipped", "t2", "reason", "filtered")
	h.After(2001*time.Millisecond).Thread("c").Chat("ann", "three").Named("r3")
	u.load(h)
	out, _ := u.run(0, "diagnose", "b")
	mentions(t, out, "the gate says NO to marco (candidate)", "cannot be told from those of another rally")
	out, _ = u.run(0, "rally", "r3")
	omits(t, out, "marco")
}

func TestSearch(t *testing.T) {
	u := newUser(t)
	h, _ := sample.Generate(1, 1500)
	h.After(time.Minute).Thread("needles").Chat("ann", "The Quokka ate my déjà-vu 日本語").Named("r1").After(time.Second).Tool("marco", "feed_animal", "quokka_pen is full", false)
	h.After(time.Second).Conduct("warn", "a quokka froze the loop")
	u.load(h)
	check := func() {
		for want, args := range map[string][]string{
			"conductor\nstream\nstream": {"QUOKKA"}, "conductor": {"quokka", "--level", "warn"}, "stream\nstream": {"quokka", "--thread", "need"},
			"": {"quok"}, "conductor\nstream": {"quok", "--partial", "--limit", "2"},
		} {
			equal(t, u.lines(0, "source", append([]string{"search"}, args...)...), want)
		}
		for _, words := range []string{"ate quokka", "DÉJÀ", "本語", "feed_animal"} {
			equal(t, u.lines(0, "rally_id", "search", words), "r1")
		}
	}
	check()
	// The first search had the index built.
	u.await("0", func() string {
		return u.sql("SELECT count() FROM system.parts WHERE active AND table = 'stored_events' AND level = 0 AND data_version = min_block_number")
	})
	check()
	mentions(t, u.sql("EXPLAIN indexes = 1 SELECT ts FROM stored_events WHERE hasAllTokens(searchable, ['quokka'])"), "by_word")
}

func TestTailFollowsOneThread(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	thread := h.Thread("wanted").Chat("ann", "too old").After(time.Second).Chat("ann", "the last so far")
	u.load(h)
	command := u.command("tail", "--thread", "want", "-n", "1")
	said := u.start(command)
	shown := func(text string) func() string {
		return func() string { return fmt.Sprint(strings.Count(said.String(), text)) }
	}
	u.await("1", shown("the last so far"))

	h.Thread("other").Chat("ann", "elsewhere")
	thread.After(time.Minute).Chat("ann", "brand new").Signal("started", "t1")
	h.Post().Log("[dispatch.gate] trace=t1 bot=polo verdict=no")
	u.load(h)
	u.await("1", shown("the gate says NO to polo"))
	storetest.Must(t, command.Process.Signal(os.Interrupt))
	storetest.Must(t, command.Wait())
	equal(t, shown("brand new")()+shown("the last so far")()+shown("too old")()+shown("elsewhere")(), "1100")
}

func TestReport(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	thread := h.Thread("t")
	for i, failed := range []bool{false, false, false, true, true} {
		trace := fmt.Sprint("trace", i)
		h.Now = sample.Start.Add(time.Duration(i) * 25 * time.Minute)
		thread.Chat("ann", "hi").Signal("started", trace).Reply("marco", "x")
		if h.Charge(sample.InBoth, trace, "reply", 250_000); failed {
			thread.Signal("failed", trace, "error", "402 no credit")
		} else {
			thread.Signal("completed", trace)
		}
	}
	u.load(h)
	out, _ := u.run(0, "report", "--since", "2026-06-03T10:00", "--until", "2026-06-03T11:00")
	mentions(t, out, "| Rallies | 3 | 2 | -1 |", "| Rallies: failed | 0 | 2 | 2 |", "| Spend (USD) | 0.75 | 0.5 | -0.25 |", "| Gate verdicts: yes | NULL | NULL | NULL |",
		"| dispatch_failed | error | 0 | 2 | 0 | 1 | 2026-06-03T10:15:00.000Z | 2026-06-03T10:40:00.000Z |", "out of credit",
		`1 thread and 2 rallies have findings. Those rallies are known to have cost \$0.5.`,
		"| wrangler | 2026-06-03T10:00:00.000Z | 2026-06-03T11:00:00.000Z | 1 hour | uncollected |", "| ledger | 2026-06-03T10:40:00.001Z |")
	out, _ = u.run(0, "report")
	mentions(t, out, "From 2026-06-02T10:40:01Z to 2026-06-03T10:40:01Z", "The store begins only at 2026-06-03T09:00:00Z")
}

func TestAFileAddsAKindOfFinding(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	h.Thread("t").Chat("ann", "HELP").Signal("skipped", "t1", "reason", "no_targets")
	u.load(h)
	u.env = append(u.env, "RALLYLOG_LIBRARY=.")
	file := u.write("findings/shouting.sql", "-- severity: Info\n-- advice: Calm down.\nSELECT started_at AS ts, thread_id, rally_id, prompt AS summary FROM rallies WHERE prompt = upper(prompt);")
	u.expect("SELECT kind, severity, thread_id, summary, advice FROM findings", "shouting,info,t,HELP,Calm down.")
	out, _ := u.run(0, "diagnose", "t")
	mentions(t, out, "shouting: HELP", "Calm down.")

	u.write(file, "SELECT 'no time' AS summary")
	_, said := u.run(1, "query", "findings")
	mentions(t, said, "findings/shouting.sql", "ts")
	u.load(h)
	storetest.Must(t, os.Remove(filepath.Join(u.folder, file)))
	u.expect("SELECT count() FROM findings", "0")
}

func TestLogTextStaysText(t *testing.T) {
	const hostile = "evil \x1b[2J\u009b\u202e\r\n# <img src=x> [a](http://e.example) |"
	u, h := newUser(t), sample.New(1)
	h.Tables = map[string][]sample.Object{"threads": {{"id": "t", "name": hostile, "status": "idle"}}}
	h.Thread("t").Chat(hostile, hostile).Named("r").Signal("started", "t1").Tool("marco", hostile, hostile, true).Signal("failed", "t1", "error", hostile)
	h.Post().Log("[dispatch.gate] trace=t1", hostile).Throw(hostile)
	u.load(h)
	for code, commands := range map[int][][]string{2: {{"diagnose", "t"}, {"diagnose", "t", "--full"}}, 0: {{"rally", "r"}, {"trace", "t1", "--full"}, {"search", "evil"}, {"report"}}} {
		for _, args := range commands {
			out, _ := u.run(code, args...)
			mentions(t, out, "evil")
			omits(t, out, "\x1b", "\u009b", "\u202e", "\r")
			if args[0] == "report" {
				omits(t, out, " <img", " [a]", "http://", " # ")
			}
		}
	}
}
