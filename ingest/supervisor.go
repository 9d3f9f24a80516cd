package ingest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.uber.org/zap"

	"rallylog/normalize"
)

const (
	firstRetry   = 250 * time.Millisecond
	longestRetry = 30 * time.Second
	// steadyRun is how long a collector must work before its next failure counts as a first one.
	steadyRun = 30 * time.Second
	// stopTimeout ends the wait for collectors that a blocked output is holding.
	stopTimeout = 2 * drainTime
)

// Turns settles which of several processes follows a source.
type Turns interface {
	// Take waits for this process's turn, calling standBy if another has it, and
	// then calls follow with a context that ends with the turn or with ctx.
	Take(ctx context.Context, source string, standBy func(), follow func(context.Context, Checkpoints))
}

// Alone is the Turns of a process that has no rival.
type Alone struct{ Checkpoints }

// Take implements Turns.
func (a Alone) Take(ctx context.Context, _ string, _ func(), follow func(context.Context, Checkpoints)) {
	follow(ctx, a.Checkpoints)
}

// Supervisor runs collectors side by side, and restarts each one that fails.
type Supervisor struct {
	collectors []Collector
	envs       []*Env
	observers  []Observer
	out        Output
	turns      Turns
}

// NewSupervisor prepares to run set into out.
func NewSupervisor(set Set, out Output, turns Turns, log *zap.Logger) *Supervisor {
	s := &Supervisor{collectors: set.Collectors, out: out, turns: turns}
	for _, c := range set.Collectors {
		h := &health{
			log:    log.With(zap.String("collector", c.Name())),
			mask:   set.mask,
			status: Status{Name: c.Name(), State: Starting},
		}
		s.envs = append(s.envs, &Env{Out: metered{out, s, h}, Mapping: set.Mapping, health: h})
		if observer, ok := c.(Observer); ok {
			s.observers = append(s.observers, observer)
		}
	}
	return s
}

// Status returns a snapshot of each collector, in the order of the Set.
func (s *Supervisor) Status() []Status {
	all := make([]Status, len(s.envs))
	for i, env := range s.envs {
		all[i] = env.health.snapshot()
	}
	return all
}

// Run collects until ctx ends, and returns once the collectors have drained.
// An error means that the output did not take their last events.
func (s *Supervisor) Run(ctx context.Context) error {
	var running sync.WaitGroup
	for i, c := range s.collectors {
		running.Go(func() { s.takeTurns(ctx, c, *s.envs[i]) })
	}
	<-ctx.Done()

	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	stopped := make(chan struct{})
	go func() { running.Wait(); close(stopped) }()
	select {
	case <-stopped:
		return s.out.Flush(stopping)
	case <-stopping.Done():
		return errors.New("the queue did not take the collectors' last events; the next run resumes from their checkpoints")
	}
}

func (s *Supervisor) takeTurns(ctx context.Context, c Collector, env Env) {
	for ctx.Err() == nil {
		s.turns.Take(ctx, c.Name(), env.health.standBy, func(turn context.Context, checkpoints Checkpoints) {
			env := env
			env.checkpoints = checkpoints
			env.health.update(func(s *Status) { s.State = Starting })
			supervise(turn, c, &env)
			<-turn.Done()
		})
	}
}

func supervise(ctx context.Context, c Collector, env *Env) {
	retries := backoff.NewExponentialBackOff()
	retries.InitialInterval, retries.MaxInterval = firstRetry, longestRetry
	for ctx.Err() == nil {
		began := time.Now()
		err := Guard(func() error { return c.Run(ctx, env) })
		if ctx.Err() != nil {
			if err != nil && !errors.Is(err, ctx.Err()) {
				env.Warn(err)
			}
			break
		}
		if err == nil {
			env.health.update(func(s *Status) { s.State = Finished })
			return
		}
		if env.health.snapshot().State == Running && time.Since(began) > steadyRun {
			retries.Reset()
		}
		wait := max(retries.NextBackOff(), Refused(err).RetryAfter)
		env.health.failed(err, wait)
		_ = Sleep(ctx, wait)
	}
	env.health.update(func(s *Status) { s.State = Stopped })
}

// Guard turns a panic in work into an error. A collector wraps its own goroutines in it.
func Guard(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("bug in rallylog, please report it: %v\n%s", value, debug.Stack())
		}
	}()
	return work()
}

// metered is the Output as one collector sees it.
type metered struct {
	Output
	supervisor *Supervisor
	health     *health
}

func (m metered) Event(e *normalize.Event) error {
	if err := m.Output.Event(e); err != nil {
		return err
	}
	m.health.update(func(s *Status) { s.Events++ })
	for _, observer := range m.supervisor.observers {
		observer.Observe(e)
	}
	return nil
}

func (m metered) Reject(r *normalize.Reject) error {
	m.health.update(func(s *Status) { s.Rejects++ })
	return m.Output.Reject(r)
}
