package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"rallylog/ingest"
	"rallylog/sinks/bus"
)

const (
	watchEvery = 2 * time.Second
	// settleTimeout and the collectors' own 10 s fit into the 30 s that Kubernetes allows a stop.
	settleTimeout = 15 * time.Second
)

// Run is the collectors of a store, feeding its intake. A store has one at a time.
type Run struct {
	intake     *Intake
	supervisor *ingest.Supervisor
	lease      *bus.Lease
	process    Process
	log        *zap.Logger
	stopping   atomic.Bool
}

// NewRun claims the store for set, or says which process has it.
func (s *Store) NewRun(ctx context.Context, set ingest.Set) (*Run, error) {
	intake, err := s.Intake(ctx, 0)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	r := &Run{intake: intake, log: s.options.Log, process: Process{Host: host, PID: os.Getpid(), Started: time.Now()},
		supervisor: ingest.NewSupervisor(set, intake.Publisher, intake.Bus, s.options.Log)}
	if err := r.claim(ctx); err != nil {
		intake.Close()
		return nil, err
	}
	return r, nil
}

var errRival = errors.New("another `rallylog run` is collecting into this store")

func (r *Run) claim(ctx context.Context) error {
	lease, holder, err := r.intake.Bus.TryLease(ctx, bus.Collecting, func() []byte {
		answer, _ := json.Marshal(r.Report())
		return answer
	})
	if err != nil {
		return fmt.Errorf("claim the store: %w", err)
	}
	if holder != nil {
		rival, err := reportOf(holder)
		if err != nil {
			return err
		}
		return fmt.Errorf("%w: %s; stop that one, or give this one another store", errRival, rival.Process)
	}
	r.lease.Release()
	r.lease = lease
	return nil
}

// Collect returns when ctx has ended and the pipeline has drained, or when it cannot go on.
func (r *Run) Collect(ctx context.Context) error {
	collecting, stop := context.WithCancel(ctx)
	defer stop()
	drained := make(chan error, 1)
	go func() { drained <- r.supervisor.Run(collecting) }()

	failure := r.watch(ctx)
	r.stopping.Store(true)
	r.log.Info("stopping")
	stop()
	if err := <-drained; failure != nil || err != nil {
		return errors.Join(failure, err)
	}
	if err := r.settle(context.WithoutCancel(ctx)); err != nil {
		r.log.Warn("the views do not show everything yet; the rest stays queued for the next import or run", zap.Error(err))
	}
	return nil
}

// watch returns nil when ctx ends.
func (r *Run) watch(ctx context.Context) error {
	for congested := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-r.intake.Context().Done():
			return context.Cause(r.intake.Context())
		case <-time.After(watchEvery):
		}
		if err := r.intake.Congested(); err != nil && !congested {
			congested = true
			r.log.Warn("the queue takes nothing; the collectors wait", zap.Error(err))
		} else if err == nil && congested {
			congested = false
			r.log.Info("the queue takes data again")
		}
		// A rival may have started while this process was suspended or cut off, and may be gone again.
		if errors.Is(r.lease.Confirm(ctx), bus.ErrLeaseLost) {
			if err := r.claim(ctx); errors.Is(err, errRival) {
				return err
			}
		}
	}
}

// settle waits for the views, unless loading is known to fail.
func (r *Run) settle(ctx context.Context) error {
	if trouble := r.intake.Trouble(); trouble != "" {
		return errors.New(trouble)
	}
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	return r.intake.Settle(ctx)
}

// Ready returns why new data would not be taken right now, or nil. ClickHouse need not be up for that.
func (r *Run) Ready() error {
	if r.stopping.Load() {
		return errors.New("stopping")
	}
	if r.intake.Congested() != nil {
		return errors.New("the queue is full or away")
	}
	return nil
}

// Report is the run as it stands. It contacts nothing.
func (r *Run) Report() Report {
	work := &r.intake.loader.work
	return Report{Process: r.process, Stopping: r.stopping.Load(), Collectors: r.supervisor.Status(),
		Congestion: messageOf(r.intake.Congested()), Trouble: r.intake.Trouble(),
		Rounds: work.rounds.Load(), Loaded: work.events.Load(), Busy: time.Duration(work.nanoseconds.Load())}
}

func messageOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// Backlog asks NATS what the queue holds.
func (r *Run) Backlog(ctx context.Context) (bus.Backlog, error) { return r.intake.Bus.Backlog(ctx) }

// Close frees the store for the next run.
func (r *Run) Close() { r.intake.Close() }
