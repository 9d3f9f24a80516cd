// Package retry holds the schedule on which NATS and ClickHouse are tried again.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Schedule gives up when its patience has passed since the last Reset. backoff's own limit cannot be renewed.
type Schedule struct {
	waits    *backoff.ExponentialBackOff
	patience time.Duration
	since    time.Time
}

// For returns a schedule that lasts as long as patience (0: no limit).
func For(patience time.Duration) *Schedule {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = 100*time.Millisecond, 5*time.Second
	return &Schedule{waits: waits, patience: patience}
}

// Reset renews the patience, and makes the next wait the shortest.
func (s *Schedule) Reset() {
	s.waits.Reset()
	s.since = time.Now()
}

// NextBackOff implements backoff.BackOff.
func (s *Schedule) NextBackOff() time.Duration {
	wait := s.waits.NextBackOff()
	if s.patience > 0 && time.Since(s.since)+wait > s.patience {
		return backoff.Stop
	}
	return wait
}

// Do calls attempt until it succeeds, and otherwise returns its last error, or why ctx ended. notify may be nil.
func (s *Schedule) Do(ctx context.Context, attempt func() error, notify backoff.Notify) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, attempt() },
		backoff.WithBackOff(s), backoff.WithMaxElapsedTime(0), backoff.WithNotify(notify))
	return backoff.LastError(err)
}
