package ingest

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"rallylog/normalize"
)

// drainTime is how long a flush or a checkpoint may go on after cancellation.
const drainTime = 5 * time.Second

// Env is what a running collector works with. It is safe for concurrent use.
type Env struct {
	Out Output
	// Mapping is compiled, or nil for the defaults.
	Mapping *normalize.Mapping

	checkpoints Checkpoints
	health      *health
}

// Read normalizes r into sink, with the configured mapping. Coverage is left to the caller.
func (e *Env) Read(r io.Reader, in normalize.Input, sink normalize.Sink) (normalize.Tally, error) {
	in.Live, in.Mapping = true, e.Mapping
	return normalize.Read(r, in, sink)
}

// CaughtUp reports that the source answers, and has been read as it stood at t.
func (e *Env) CaughtUp(t time.Time) { e.health.caughtUp(t) }

// Warn reports a fault that the collector is working around.
func (e *Env) Warn(err error) { e.health.warn(err) }

// Restore decodes the checkpoint under key into value, which it leaves alone if there is none.
func (e *Env) Restore(ctx context.Context, key string, value any) error {
	data, err := e.checkpoints.Load(ctx, key)
	if err == nil && data != nil {
		err = msgpack.Unmarshal(data, value)
	}
	if err != nil {
		return fmt.Errorf("load checkpoint %s: %w", key, err)
	}
	return nil
}

// Commit makes all output so far durable, and only then saves value under key.
// It outlasts ctx for a few seconds, so that a collector can call it as it stops.
func (e *Env) Commit(ctx context.Context, key string, value any) error {
	data, err := msgpack.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode checkpoint %s: %w", key, err)
	}
	return e.commit(ctx, map[string][]byte{key: data})
}

func (e *Env) commit(ctx context.Context, values map[string][]byte) error {
	ctx, cancel := Draining(ctx)
	defer cancel()
	if err := e.Out.Flush(ctx); err != nil {
		return fmt.Errorf("flush to the queue: %w", err)
	}
	for key, data := range values {
		if err := e.checkpoints.Save(ctx, key, data); err != nil {
			return fmt.Errorf("save checkpoint %s: %w", key, err)
		}
	}
	return nil
}

// Draining returns a context that ends a few seconds after ctx does.
func Draining(ctx context.Context) (context.Context, context.CancelFunc) {
	draining, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, cancel) })
	return draining, func() { stop(); cancel() }
}

// Sleep waits for d, or returns the error of ctx if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
