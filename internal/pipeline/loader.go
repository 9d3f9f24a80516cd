package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.uber.org/zap"

	"rallylog/derive"
	"rallylog/internal/retry"
	"rallylog/queries"
	"rallylog/sinks/bus"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

const (
	leasePoll = 100 * time.Millisecond
	// standbyPoll is the slowest that a process asks after a lease that it is waiting for.
	standbyPoll = time.Second
	// failingTurn is how long a loader may keep failing while another stands by. It outlasts that one's longest retry.
	failingTurn = 10 * time.Second
)

// loader empties the queue into the store whenever it holds the lease.
type loader struct {
	queue   *bus.Bus
	config  clickhouse.Config
	log     *zap.Logger
	failure atomic.Value
	work    workMeter
	// standby is set while another process has the lease.
	standby atomic.Bool
}

func (l *loader) trouble() string {
	text, _ := l.failure.Load().(string)
	return text
}

// run returns when ctx ends, or with the error that outlasted patience.
func (l *loader) run(ctx context.Context, patience time.Duration) error {
	retries := retry.For(patience)
	var failingSince time.Time
	healthy := func() {
		failingSince = time.Time{}
		if was, _ := l.failure.Swap("").(string); was != "" {
			l.log.Info("loading again")
		}
		retries.Reset()
	}
	var lease *bus.Lease
	defer func() { lease.Release() }()
	err := retries.Do(ctx, func() (err error) {
		// The lease may be lent for upkeep or taken by a standby, and neither is a failure.
		for err = bus.ErrLeaseLost; errors.Is(err, bus.ErrLeaseLost); {
			if lease == nil {
				if lease, err = l.awaitLease(ctx, healthy); err != nil {
					return err
				}
			}
			if err = l.load(ctx, lease, healthy); errors.Is(err, bus.ErrLeaseLost) {
				lease.Release()
				lease = nil
			}
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		} else if time.Since(failingSince) > failingTurn && l.hasStandby(ctx) {
			// The fault may lie with this machine, or its settings.
			lease.Release()
			lease, failingSince = nil, time.Time{}
			_ = sleep(ctx, failingTurn)
		}
		if l.trouble() == "" {
			retries.Reset() // Patience starts with the first failure, however long the quiet before it.
		}
		if errors.Is(err, bus.ErrQueueGone) || errors.Is(err, pack.ErrNewer) || errors.As(err, new(clickhouse.NewerError)) {
			return backoff.Permanent(err)
		}
		if patience > 0 && errors.Is(err, clickhouse.ErrMayNotMigrate) {
			return backoff.Permanent(err) // A run waits for someone to migrate.
		}
		return err
	}, func(err error, wait time.Duration) {
		if ctx.Err() == nil && l.failure.Swap(err.Error()) != err.Error() {
			l.log.Warn("loading failed; the data stays queued", zap.Error(err), zap.Duration("retry_in", wait))
		}
	})
	if errors.Is(err, bus.ErrQueueGone) {
		return err
	}
	return fmt.Errorf("load into ClickHouse (what was read stays queued for the next import or run): %w", err)
}

func (l *loader) hasStandby(ctx context.Context) bool {
	members, _ := l.queue.Members(ctx)
	return slices.ContainsFunc(members, func(member *bus.Holder) bool {
		report, err := reportOf(member)
		return err == nil && report.Standby
	})
}

// awaitLease also fails while the holder does, since then nothing is being loaded.
func (l *loader) awaitLease(ctx context.Context, healthy func()) (*bus.Lease, error) {
	for wait := leasePoll; ; wait = min(wait+wait/8, standbyPoll) {
		lease, holder, err := l.queue.TryLease(ctx, bus.Loading, func() []byte { return []byte(l.trouble()) })
		if l.standby.Store(holder != nil); lease != nil || err != nil {
			return lease, err
		}
		if len(holder.Answer) > 0 {
			return nil, fmt.Errorf("in another rallylog process: %s", holder.Answer)
		}
		healthy()
		if err := sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// load runs rounds until one fails.
func (l *loader) load(ctx context.Context, lease *bus.Lease, healthy func()) error {
	if err := lease.Confirm(ctx); err != nil {
		return err
	}
	client, err := clickhouse.OpenWriter(ctx, l.config)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Migrate(ctx, queries.Views()); err != nil {
		return err
	}
	refresher, err := derive.Resume(ctx, client, l.log)
	if err != nil {
		return err
	}
	defer refresher.Close()
	reader, err := l.queue.NewReader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	// With nothing queued, no round would come to show that the trouble is over.
	if backlog, err := l.queue.Backlog(ctx); err == nil && backlog.Packs == 0 {
		healthy()
	}
	r := rounds{client: client, refresher: refresher, reader: reader, lease: lease, log: l.log, work: &l.work, healthy: healthy}
	for {
		err := r.next(ctx)
		if errors.Is(err, bus.ErrNoPack) {
			err = lease.Confirm(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
