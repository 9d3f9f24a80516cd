// Package ingest fetches bytes from the sources and remembers how far it got.
package ingest

import (
	"context"

	"rallylog/normalize"
)

// Output is the way into the queue. It is safe for concurrent use, keeps the
// order of calls, and blocks while the queue is full or away.
type Output interface {
	normalize.Sink
	// Flush returns once everything given so far is durable. Concurrent calls share one write.
	Flush(context.Context) error
	// Congested returns why a call would block for long right now, or nil.
	Congested() error
}

// Checkpoints keeps small values, under any key, that outlive the process.
// Each Save is a synced write. Save only what a Flush has made true.
type Checkpoints interface {
	// Load returns nil for a key that was never saved.
	Load(ctx context.Context, key string) ([]byte, error)
	Save(ctx context.Context, key string, value []byte) error
}

// Collector follows one source.
type Collector interface {
	// Name labels the collector in status, logs and metrics.
	Name() string
	// Run resumes from its checkpoints and collects until ctx ends, then saves
	// its place. It does not retry: after an error the Supervisor calls it again.
	// It returns nil before ctx ends only if nothing is left to collect.
	Run(ctx context.Context, env *Env) error
	// Check tries the source once and stores nothing. Its error says what to change.
	Check(ctx context.Context) error
}

// Observer is a Collector that takes hints from what the others collect.
type Observer interface {
	// Observe is called concurrently, for every event. It must not block or keep the event.
	Observe(*normalize.Event)
}
