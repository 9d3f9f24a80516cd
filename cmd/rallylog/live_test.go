package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

// briskTuning brings coverage within seconds of the present.
var briskTuning = map[string]string{
	"[streams]":    "discover_every = '300ms'\nidle_check = '1s'",
	"[[wrangler]]": "longest_invocation = '2s'",
	"[postgres]":   "ledger_every = '300ms'\ntables_every = '1s'\nlate_rows = '6s'",
	"[posthog]":    "every = '1s'\nlate_rows = '6s'",
}

// endedPlots have outcomes that do not depend on how much later they are looked at.
var endedPlots = []sample.Plot{sample.Ambient, sample.Mention, sample.GateRefuses, sample.Ambient, sample.ProviderFails, sample.NoTargets, sample.Detached}

// sameRaw allows for the forms: charges come as JSON or CSV, and the stream server drops a number's trailing zeros.
const sameRaw = `if(source IN ('ledger', 'posthog'), '', replaceRegexpAll(raw, '([.][0-9]*[1-9])0+', '\\1')) AS raw`

// comparedViews leave out the threads table, which only the run reads. Of a position, only the order counts.
var comparedViews = []string{
	"SELECT * FROM rallies", "SELECT * FROM gate_verdicts", "SELECT * FROM turns", "SELECT * FROM charges", "SELECT * FROM spend",
	"SELECT * REPLACE (" + sameRaw + ") FROM events WHERE source != 'postgres'",
	"SELECT * EXCEPT (position, raw), rank() OVER (PARTITION BY source, thread_id, ts ORDER BY position) FROM timeline WHERE source != 'postgres'",
}

// player gives a history to the platform as it happens, and keeps it for an import.
type player struct {
	*testkit.Platform
	history *sample.History
	played  uint64
	// unsent are the bodies that the push endpoint has not yet answered with 200.
	unsent [][]byte
}

// playPast fills the sources as they were before any run. Its worker logs come as Logpush would bring them.
func (p *player) playPast() {
	p.history, _ = sample.Generate(7, 120)
	p.Postgres.InsertThreads(p.history.Threads...)
	p.Postgres.InsertCharges(p.history.Ledger...)
	for _, thread := range p.history.Threads {
		p.Streams.AppendEntries(thread.ID, thread.Entries...)
	}
	for _, line := range p.history.Conductor {
		p.Fly.Emit(string(sample.JSON(line.FlyRecord())))
	}
	files := p.history.Files()
	p.unsent = [][]byte{files["wrangler.json"], files["posthog.jsonl"]}
}

// playRally adds one that has just ended, mostly to a thread with a past, and sometimes to a new one.
func (p *player) playRally() {
	p.played++
	h := sample.New(1000 + p.played)
	kept := p.history.Threads[p.played*3%8]
	if p.played%6 == 0 {
		kept = p.history.Thread(h.NewID())
		p.Postgres.InsertThreads(kept)
	}
	thread := h.Thread(kept.ID)
	sides := []sample.Sides{sample.InBoth, sample.InBoth, sample.InLedger, sample.InBoth, sample.InPostHog}
	h.Play(thread, endedPlots[int(p.played)%len(endedPlots)], sides[int(p.played)%len(sides)])
	began := time.Now()
	time.Sleep(100 * time.Millisecond)
	testkit.Retime(h, began, time.Now())

	p.Wrangler.Emit(string(sample.JSON(h.Invocations[0].TailItem())))
	for i, charge := range h.PostHog {
		if generation := charge.Generation(); i%2 == 0 {
			p.unsent = append(p.unsent, sample.JSON(sample.Object{"event": generation}))
		} else {
			p.PostHog.Capture(charge.ID, charge.Time, string(sample.JSON(generation["properties"])))
		}
	}
	p.Postgres.InsertCharges(h.Ledger...)
	for entries := range slices.Chunk(thread.Entries, 3) {
		p.Streams.AppendEntries(thread.ID, entries...)
	}
	p.sweep()

	kept.Entries = append(kept.Entries, thread.Entries...)
	p.history.Invocations = append(p.history.Invocations, h.Invocations...)
	p.history.Ledger, p.history.PostHog = append(p.history.Ledger, h.Ledger...), append(p.history.PostHog, h.PostHog...)
}

// sweep logs a line of the conductor, and has the senders try again.
func (p *player) sweep() {
	line := sample.Line{Time: time.Now().UTC().Truncate(time.Millisecond), Level: "info",
		Message: fmt.Sprintf("[reconcile] emitted=0 checked=%d", len(p.history.Conductor))}
	p.history.Conductor = append(p.history.Conductor, line)
	p.Fly.Emit(string(sample.JSON(line.FlyRecord())))
	p.unsent = slices.DeleteFunc(p.unsent, func(body []byte) bool { return testkit.Push(p.PushListen, body) == http.StatusOK })
}

type stretch struct{ since, until time.Time }

func coverageOf(t *testing.T, store *storetest.Store, source string) (stretches []stretch) {
	for _, row := range store.Rows("SELECT since, until FROM coverage WHERE source = {source:String} ORDER BY since", "source", source) {
		var s stretch
		since, until, _ := strings.Cut(row, "|")
		storetest.Must(t, s.since.UnmarshalText([]byte(since)))
		storetest.Must(t, s.until.UnmarshalText([]byte(until)))
		stretches = append(stretches, s)
	}
	return stretches
}

func TestARunThatKeepsBeingKilledCollectsWhatAnImportWould(t *testing.T) {
	const kills = 4
	u := newUser(t)
	p := &player{Platform: testkit.StartPlatform(t, 2*time.Second)}
	u.env = p.Environment()
	u.write("rallylog.toml", p.Config(briskTuning))
	live := storetest.Open(t, pipeline.Options{DataDir: u.data})
	// awaitCoverage repeats step until each source is covered up to now.
	awaitCoverage := func(step func(), sources ...string) {
		now := time.Now()
		testkit.Eventually(t, fmt.Sprint("coverage of ", sources), func() bool {
			step()
			time.Sleep(250 * time.Millisecond)
			return !slices.ContainsFunc(sources, func(source string) bool {
				stretches := coverageOf(t, live, source)
				return len(stretches) == 0 || stretches[len(stretches)-1].until.Before(now)
			})
		})
	}

	p.playPast()
	run := u.startRun()
	awaitCoverage(p.sweep, "wrangler")
	for range kills {
		awaitCoverage(p.playRally, "wrangler")
		p.playRally() // Its records are still on their way.
		run.kill()
		p.playRally()
		p.playRally()
		run = u.startRun()
		p.playRally()
	}
	awaitCoverage(p.playRally, "wrangler")
	awaitCoverage(p.sweep, "wrangler", "ledger", "posthog")
	u.await(fmt.Sprintf("[%d|%d] 0", entriesOf(p.history), len(p.history.Conductor)), func() string {
		return fmt.Sprint(live.Rows("SELECT countIf(source = 'stream'), countIf(source = 'conductor') FROM events"), len(p.unsent))
	})
	run.stop()

	for _, source := range []string{"ledger", "posthog", "conductor"} {
		if stretches := coverageOf(t, live, source); len(stretches) != 1 {
			t.Errorf("%s can replay, so it should have no gap: %v", source, stretches)
		}
	}
	if lost := dropLostInvocations(t, live, p.history); lost < kills {
		t.Errorf("only %d invocations were lost, so the kills prove nothing", lost)
	}
	imported := importAsCovered(t, live, p.history).Expect("SELECT count() FROM rallies", fmt.Sprint(120+p.played))
	for _, query := range comparedViews {
		live.Expect(query, imported.Rows(query)...)
	}
	live.Expect("SELECT count() FROM rejects", "0")
}

func entriesOf(h *sample.History) (count int) {
	for _, thread := range h.Threads {
		count += len(thread.Entries)
	}
	return count
}

// dropLostInvocations takes those that live lacks out of h, and checks that each of their lines lies in a gap.
func dropLostInvocations(t *testing.T, live *storetest.Store, h *sample.History) (lost int) {
	stretches := coverageOf(t, live, "wrangler")
	inGap := func(at time.Time) bool {
		next := slices.IndexFunc(stretches, func(s stretch) bool { return s.since.After(at) })
		return next > 0 && stretches[next-1].until.Before(at)
	}
	stored := strings.Join(live.Rows("SELECT raw FROM events WHERE source = 'wrangler'"), "\n")
	h.Invocations = slices.DeleteFunc(h.Invocations, func(i *sample.Invocation) bool {
		if strings.Contains(stored, i.Ray) {
			return false
		}
		lost++
		for _, line := range slices.Concat([]sample.Line{{Time: i.Start, Message: i.Path}}, i.Logs, i.Exceptions) {
			if !inGap(line.Time) {
				t.Errorf("%q at %s is lost, but in no gap between %v", line.Message, line.Time, stretches)
			}
		}
		return true
	})
	return lost
}

// importAsCovered imports h, with the coverage that live has, since that decides between NULL and 0.
func importAsCovered(t *testing.T, live *storetest.Store, h *sample.History) *storetest.Store {
	imported, files := storetest.New(t), h.Files()
	for source, name := range map[string]string{"wrangler": "wrangler.json", "ledger": "usage_events.csv", "posthog": "posthog.jsonl"} {
		for _, s := range coverageOf(t, live, source) {
			imported.File(name, string(files[name]), normalize.Input{CoversSince: s.since, CoversUntil: s.until})
		}
		delete(files, name)
	}
	return imported.Import(files, normalize.Input{Modified: time.Now()})
}
