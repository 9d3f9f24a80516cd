package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"rallylog/ingest"
	"rallylog/internal/retry"
	"rallylog/sinks/bus"
)

const (
	watchEvery = 2 * time.Second
	// settleTimeout and the collectors' own 10 s fit into the 30 s that Kubernetes allows a stop.
	settleTimeout = 15 * time.Second
)

// The parts of the work that a run may take on.
const (
	Collect = "collect"
	Load    = "load"
	Serve   = "serve"
)

// Roles are some of Collect, Load and Serve.
type Roles []string

// Has reports whether role is among them.
func (r Roles) Has(role string) bool { return slices.Contains(r, role) }

func (r Roles) String() string { return strings.Join(r, ", ") }

// Run is one process's part in keeping a store current. A store may have any number.
type Run struct {
	store    *Store
	roles    Roles
	set      ingest.Set
	log      *zap.Logger
	shift    atomic.Pointer[shift]
	stopping atomic.Bool
}

// shift is a run's time with one queue. It ends early only if that is deleted.
type shift struct {
	*Intake
	supervisor *ingest.Supervisor
	member     *bus.Lease
}

// NewRun connects to the queue, and starts loading if that is among its roles. Work then follows set.
func (s *Store) NewRun(ctx context.Context, roles Roles, set ingest.Set) (*Run, error) {
	r := &Run{store: s, roles: roles, set: set, log: s.options.Log}
	return r, r.begin(ctx)
}

func (r *Run) begin(ctx context.Context) error {
	connect, open := r.store.Queue, r.store.queueOnly
	if r.roles.Has(Load) {
		connect, open = r.store.connect, r.store.newIntake
	}
	queue, err := connect(ctx)
	if err != nil {
		return err
	}
	s := &shift{Intake: open(ctx, queue, 0)}
	s.supervisor = ingest.NewSupervisor(r.set, s.Publisher, newTurns(queue, r.set, r.answer, r.log), r.log)
	r.shift.Store(s)
	if s.member, err = queue.Join(ctx, r.answer); err != nil {
		s.Close()
		return fmt.Errorf("join the store: %w", err)
	}
	go func() { _ = queue.Prune(s.Context()) }()
	return nil
}

func (r *Run) answer() []byte {
	answer, _ := json.Marshal(r.Report())
	return answer
}

// Work returns when ctx has ended and the pipeline has drained, or when it cannot go on.
func (r *Run) Work(ctx context.Context) error {
	for {
		if err := r.workShift(ctx, r.shift.Load()); !errors.Is(err, bus.ErrQueueGone) || ctx.Err() != nil {
			return err
		}
		r.log.Error("the queue was deleted from NATS; starting over with a new one. Send again what was pushed or imported but not yet loaded")
		r.Close()
		if err := retry.For(0).Do(ctx, func() error { return r.begin(ctx) },
			func(err error, _ time.Duration) { r.log.Warn("no new queue yet", zap.Error(err)) }); err != nil {
			return err
		}
	}
}

func (r *Run) workShift(ctx context.Context, s *shift) error {
	collecting, stop := context.WithCancel(ctx)
	defer stop()
	drained := make(chan error, 1)
	go func() { drained <- s.supervisor.Run(collecting) }()

	failure := r.watch(ctx, s)
	if failure == nil {
		r.stopping.Store(true)
		r.log.Info("stopping")
	}
	stop()
	if err := <-drained; failure != nil || err != nil {
		return errors.Join(failure, err)
	}
	if err := r.settle(context.WithoutCancel(ctx), s); err != nil {
		r.log.Warn("the views do not show everything yet; the rest stays queued for the next import or run", zap.Error(err))
	}
	return nil
}

// watch returns nil when ctx ends.
func (r *Run) watch(ctx context.Context, s *shift) error {
	for congested := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-s.Context().Done():
			return context.Cause(s.Context())
		case <-time.After(watchEvery):
		}
		if err := s.Congested(); errors.Is(err, bus.ErrQueueGone) {
			return err
		} else if err != nil && !congested {
			congested = true
			r.log.Warn("the queue takes nothing; the collectors wait", zap.Error(err))
		} else if err == nil && congested {
			congested = false
			r.log.Info("the queue takes data again")
		}
		if errors.Is(s.member.Confirm(ctx), bus.ErrLeaseLost) {
			if member, err := s.Bus.Join(ctx, r.answer); err == nil {
				s.member.Release()
				s.member = member
			}
		}
	}
}

// settle waits for the views, if this process loads and loading is not known to fail.
func (r *Run) settle(ctx context.Context, s *shift) error {
	if !r.roles.Has(Load) {
		return nil
	}
	if trouble := s.Trouble(); trouble != "" {
		return errors.New(trouble)
	}
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	return s.Settle(ctx)
}

// Ready returns why new data would not be taken right now, or nil. ClickHouse need not be up for that.
func (r *Run) Ready() error {
	if r.stopping.Load() {
		return errors.New("stopping")
	}
	if r.shift.Load().Congested() != nil {
		return errors.New("the queue is full or away")
	}
	return nil
}

// Report is the run as it stands. It contacts nothing.
func (r *Run) Report() Report {
	s := r.shift.Load()
	work := &s.loader.work
	return Report{Process: thisProcess, Roles: r.roles, Stopping: r.stopping.Load(), Collectors: s.supervisor.Status(),
		Congestion: messageOf(s.Congested()), Trouble: s.Trouble(), Standby: s.loader.standby.Load(),
		Rounds: work.rounds.Load(), Loaded: work.events.Load(), Busy: time.Duration(work.nanoseconds.Load())}
}

func messageOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// Backlog asks NATS what the queue holds.
func (r *Run) Backlog(ctx context.Context) (bus.Backlog, error) {
	return r.shift.Load().Bus.Backlog(ctx)
}

// Close leaves the run's roles to others.
func (r *Run) Close() { r.shift.Load().Close() }
