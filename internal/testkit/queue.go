package testkit

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"

	"go.uber.org/zap/zaptest"

	"rallylog/ingest"
	"rallylog/normalize"
)

// Event is what a Queue keeps of an event.
type Event struct {
	ID           normalize.ID
	Source       normalize.Source
	Kind, Thread string
	Message, Raw string
	Position     uint64
}

// Queue is an ingest.Output and ingest.Checkpoints in memory. The zero value is ready.
type Queue struct {
	mu          sync.Mutex
	events      []Event
	rejects     []string
	spans       []normalize.Span
	flushed     int
	checkpoints map[string][]byte
	saves       int
	congestion  error
	flushErr    error
}

func locked[T any](q *Queue, do func() T) T {
	q.mu.Lock()
	defer q.mu.Unlock()
	return do()
}

// Event implements ingest.Output.
func (q *Queue) Event(e *normalize.Event) error {
	kept := Event{e.ID, e.Source, e.Kind, string(e.Thread), string(e.Message), string(e.Raw), e.Position}
	return locked(q, func() error { q.events = append(q.events, kept); return nil })
}

// Reject implements ingest.Output.
func (q *Queue) Reject(r *normalize.Reject) error {
	return locked(q, func() error { q.rejects = append(q.rejects, r.Reason+": "+string(r.Raw)); return nil })
}

// Span implements ingest.Output.
func (q *Queue) Span(s normalize.Span) error {
	return locked(q, func() error { q.spans = append(q.spans, s); return nil })
}

// Flush implements ingest.Output.
func (q *Queue) Flush(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return locked(q, func() error {
		if q.flushErr == nil {
			q.flushed = len(q.events)
		}
		return q.flushErr
	})
}

// Congested implements ingest.Output.
func (q *Queue) Congested() error { return locked(q, func() error { return q.congestion }) }

// Fail sets what Congested and Flush return.
func (q *Queue) Fail(congestion, flush error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.congestion, q.flushErr = congestion, flush
}

// Load implements ingest.Checkpoints.
func (q *Queue) Load(_ context.Context, key string) ([]byte, error) {
	return locked(q, func() []byte { return q.checkpoints[key] }), nil
}

// Save implements ingest.Checkpoints.
func (q *Queue) Save(ctx context.Context, key string, value []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return locked(q, func() error {
		if q.checkpoints == nil {
			q.checkpoints = map[string][]byte{}
		}
		q.checkpoints[key] = slices.Clone(value)
		q.saves++
		return nil
	})
}

// Saves counts the calls of Save.
func (q *Queue) Saves() int { return locked(q, func() int { return q.saves }) }

// Events returns all that were given, flushed or not.
func (q *Queue) Events() []Event { return locked(q, func() []Event { return slices.Clone(q.events) }) }

// Await waits until there are n events, and returns them. More than n fail the test.
func (q *Queue) Await(t testing.TB, n int) []Event {
	t.Helper()
	Eventually(t, "the events", func() bool { return locked(q, func() bool { return len(q.events) >= n }) })
	events := q.Events()
	if len(events) > n {
		t.Fatalf("got %d events, want %d; the last is %s", len(events), n, events[len(events)-1].Raw)
	}
	return events
}

// Rejects returns the reason and text of each reject.
func (q *Queue) Rejects() []string {
	return locked(q, func() []string { return slices.Clone(q.rejects) })
}

// Spans returns a source's spans, each as last extended, in order of first report.
func (q *Queue) Spans(source normalize.Source) []normalize.Span {
	q.mu.Lock()
	defer q.mu.Unlock()
	var spans []normalize.Span
	for _, span := range q.spans {
		i := slices.IndexFunc(spans, func(s normalize.Span) bool { s.Until = span.Until; return s == span })
		if i >= 0 {
			spans[i] = span
		} else if span.Source == source {
			spans = append(spans, span)
		}
	}
	return spans
}

// SpanReports counts the calls of Span.
func (q *Queue) SpanReports() int { return locked(q, func() int { return len(q.spans) }) }

// AfterCrash returns what would be left if the process were killed now: the flushed events, and the checkpoints.
func (q *Queue) AfterCrash() *Queue {
	return locked(q, func() *Queue {
		return &Queue{events: slices.Clone(q.events[:q.flushed]), flushed: q.flushed, checkpoints: maps.Clone(q.checkpoints)}
	})
}

// Supervised is a running supervisor.
type Supervised struct {
	*ingest.Supervisor
	// Stop drains it, and fails the test if it does not. The end of the test calls it too.
	Stop func()
}

// Supervise runs collectors into q.
func Supervise(t testing.TB, q *Queue, collectors ...ingest.Collector) Supervised {
	supervisor := ingest.NewSupervisor(ingest.Set{Collectors: collectors}, q, ingest.Alone{Checkpoints: q}, zaptest.NewLogger(t))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- supervisor.Run(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil && locked(q, func() bool { return q.flushErr == nil }) {
			t.Errorf("stop the collectors: %v", err)
		}
	})
	t.Cleanup(stop)
	return Supervised{supervisor, stop}
}

// Await waits until the first collector is in a state, and returns its status.
func (s Supervised) Await(t testing.TB, state ingest.State) (status ingest.Status) {
	t.Helper()
	Eventually(t, "the state "+string(state), func() bool { status = s.Status()[0]; return status.State == state })
	return status
}

// AwaitError waits until the first collector has an error or a warning, and returns it.
func (s Supervised) AwaitError(t testing.TB) string {
	t.Helper()
	Eventually(t, "an error", func() bool { return s.Status()[0].LastError != "" })
	return s.Status()[0].LastError
}
