package process

import (
	"context"
	"io"
	"sync"
	"time"

	"rallylog/ingest"
	"rallylog/ingest/files"
	"rallylog/normalize"
)

// emptyPipe is how long a read must wait to show that nothing was queued behind it.
const emptyPipe = 5 * time.Millisecond

// Feed normalizes a program's output as it flows, and knows how far it has
// got. Its other methods may be called while Run is running.
type Feed struct {
	mu           sync.Mutex
	waitingSince time.Time
	drained      time.Time
	heard        time.Time
}

// Run reads the program's output into sink until it exits or ctx ends.
func (f *Feed) Run(ctx context.Context, p Program, env *ingest.Env, in normalize.Input, sink normalize.Sink) error {
	return p.Run(ctx, func(stdout io.Reader) error {
		// The pipe's end stops the reading, so that the last output is kept.
		reading, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		_, err := env.Read(timedReader{files.Idling(reading, stdout), f}, in, sink)
		return err
	})
}

// Drained returns the latest time by which all that the program had printed
// was in the sink. It falls behind while the sink is blocked.
func (f *Feed) Drained() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.noteWait()
	return f.drained
}

// Heard returns when the program last printed, or zero.
func (f *Feed) Heard() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.heard
}

func (f *Feed) noteWait() {
	if !f.waitingSince.IsZero() && time.Since(f.waitingSince) >= emptyPipe {
		f.drained = time.Now()
	}
}

type timedReader struct {
	io.Reader
	feed *Feed
}

func (r timedReader) Read(p []byte) (int, error) {
	f := r.feed
	f.mu.Lock()
	f.waitingSince = time.Now()
	f.mu.Unlock()

	n, err := r.Reader.Read(p)

	f.mu.Lock()
	defer f.mu.Unlock()
	f.noteWait()
	f.waitingSince = time.Time{}
	if n > 0 {
		f.heard = time.Now()
	}
	return n, err
}
