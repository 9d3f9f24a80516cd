package ingest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"rallylog/ingest"
	"rallylog/internal/testkit"
)

// source is one kind of collector, with something to collect from.
type source struct {
	// collector returns a new one, as a new process would have.
	collector func() ingest.Collector
	// add makes the source hold a record that contains text. A source that cannot replay waits until it is heard.
	add     func(text string)
	setDown func(bool)
	// replays is set if what the source gains while nobody collects can be read later.
	replays bool
}

// trial plays numbered records into a source.
type trial struct {
	*testing.T
	source
	queue   *testkit.Queue
	records []string
}

func (t *trial) start() testkit.Supervised { return testkit.Supervise(t, t.queue, t.collector()) }

func (t *trial) play(n int) {
	for range n {
		t.records = append(t.records, fmt.Sprintf("record-%03d", len(t.records)))
		t.add(t.records[len(t.records)-1])
	}
}

func (t *trial) playUnheard(n int) {
	if t.replays {
		t.play(n)
	}
}

func (t *trial) awaitAll() {
	t.Helper()
	for _, text := range t.records {
		testkit.Eventually(t, text, func() bool {
			for _, e := range t.queue.Events() {
				if strings.Contains(e.Raw, text) {
					return true
				}
			}
			return false
		})
	}
	if rejects := t.queue.Rejects(); len(rejects) > 0 {
		t.Errorf("rejects: %q", rejects)
	}
}

func (t *trial) wantNoRepeats() {
	t.Helper()
	seen := map[string]bool{}
	for _, e := range t.queue.Events() {
		if seen[e.Kind+e.Raw] {
			t.Errorf("repeated: %s", e.Raw)
		}
		seen[e.Kind+e.Raw] = true
	}
}

var behaviours = []struct {
	name        string
	needsReplay bool
	try         func(*trial)
}{
	{"resumes and repeats nothing", false, func(t *trial) {
		for range 2 {
			t.playUnheard(2)
			running := t.start()
			t.play(2)
			t.awaitAll()
			running.Stop()
		}
		t.wantNoRepeats()
	}},
	{"survives its source going away", false, func(t *trial) {
		running := t.start()
		t.play(2)
		t.awaitAll()
		t.setDown(true)
		t.playUnheard(2)
		running.AwaitError(t)
		t.setDown(false)
		t.play(2)
		t.awaitAll()
		running.Await(t, ingest.Running)
		t.wantNoRepeats()
	}},
	{"loses nothing that the queue did not acknowledge", true, func(t *trial) {
		t.queue.Fail(nil, errors.New("the queue is away"))
		running := t.start()
		t.play(2)
		t.awaitAll()
		running.Stop()
		t.queue = t.queue.AfterCrash()
		t.start()
		t.awaitAll()
	}},
	{"stops when told, with all flushed", false, func(t *trial) {
		running := t.start()
		t.play(1)
		t.awaitAll()
		running.Await(t, ingest.Running)
		running.Stop()
		if status := running.Status()[0]; status.State != ingest.Stopped || status.Events == 0 || status.CaughtUp.IsZero() {
			t.Errorf("status is %+v", status)
		}
		t.queue = t.queue.AfterCrash()
		t.awaitAll()
	}},
	{"passes its check only while the source is there", false, func(t *trial) {
		if err := t.collector().Check(t.Context()); err != nil {
			t.Errorf("with the source up: %v", err)
		}
		t.setDown(true)
		defer t.setDown(false)
		if err := t.collector().Check(t.Context()); err == nil || !strings.Contains(err.Error(), "; ") {
			t.Errorf("with the source down, want an error with advice, got %v", err)
		}
	}},
}

// The behaviours share a source, since starting one is slow. Each has a queue of its own.
func TestEveryCollector(t *testing.T) {
	for name, open := range sources {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shared := trial{source: open(t)}
			for _, behaviour := range behaviours {
				if behaviour.needsReplay && !shared.replays {
					continue
				}
				t.Run(behaviour.name, func(t *testing.T) {
					shared.T, shared.queue = t, &testkit.Queue{}
					if !shared.replays {
						shared.records = nil
					}
					behaviour.try(&shared)
				})
			}
		})
	}
}
