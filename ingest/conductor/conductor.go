// Package conductor follows the workflow daemon's logs through `fly logs`.
package conductor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"rallylog/ingest"
	"rallylog/ingest/internal/process"
	"rallylog/normalize"
)

const (
	// DefaultApp is the Fly app that runs arbe's workflows.
	DefaultApp = "arbe-workflow-conductor"
	// DefaultSilence is four of the conductor's sweeps, each of which logs a line.
	DefaultSilence = 2 * time.Minute

	// remembered is well above the hundred or so lines that each start replays.
	remembered = 500
	// lateLines allows for Fly's delay, and for lines from several machines arriving out of order.
	lateLines   = 5 * time.Second
	watchEvery  = 250 * time.Millisecond
	commitEvery = 10 * time.Second
	advice      = "check `app`, and set FLY_API_TOKEN or run `fly auth login`"
)

// Config is the [conductor] section.
type Config struct {
	App     string   `toml:"app"`
	Command []string `toml:"command"`
	// Silence is how long fly may print nothing before it is restarted.
	Silence ingest.Duration `toml:"silence"`

	// Env is the environment that fly runs in.
	Env []string `toml:"-"`
}

// Collector supervises `fly logs`.
type Collector struct {
	app     string
	logs    process.Program
	silence time.Duration
}

// New returns the collector.
func New(cfg Config) *Collector {
	fly := process.Program{Command: cfg.Command, Env: slices.Concat(cfg.Env, []string{"FLY_NO_UPDATE_CHECK=1"})}
	if len(fly.Command) == 0 {
		fly.Command = []string{"fly"}
	}
	app := cmp.Or(cfg.App, DefaultApp)
	return &Collector{app: app, logs: fly.With("logs", "--app", app, "--json"), silence: cfg.Silence.Or(DefaultSilence)}
}

// Name implements ingest.Collector.
func (*Collector) Name() string { return "conductor" }

// Check implements ingest.Collector.
func (c *Collector) Check(ctx context.Context) error {
	if _, err := c.logs.With("--no-tail").Output(ctx); err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return nil
}

// Run implements ingest.Collector.
func (c *Collector) Run(ctx context.Context, env *ingest.Env) error {
	s := &session{
		env:      env,
		key:      "conductor/" + c.app,
		began:    time.Now(),
		coverage: ingest.NewCoverage(env.Out, normalize.Span{Source: normalize.Conductor}),
	}
	if err := env.Restore(ctx, s.key, &s.saved); err != nil {
		return err
	}
	s.recent = ingest.NewRecent(env.Out, remembered, s.saved)

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ended := make(chan error, 1)
	go func() {
		in := normalize.Input{Name: "fly logs", Source: normalize.Conductor}
		ended <- s.feed.Run(running, c.logs, env, in, ingest.Tap{Sink: s.recent, See: s.see})
	}()
	for {
		select {
		case err := <-ended:
			if err == nil {
				err = errors.New("fly logs ended")
			} else if running.Err() == nil {
				err = fmt.Errorf("%w; %s", err, advice)
			}
			return cmp.Or(s.vouch(), s.coverage.Report(), s.commit(ctx), err)
		case <-time.After(watchEvery):
			if err := s.watch(ctx, c.silence); err != nil {
				stop(err)
			}
		}
	}
}

// session is one run of fly.
type session struct {
	env      *ingest.Env
	key      string
	began    time.Time
	feed     process.Feed
	recent   *ingest.Recent
	coverage *ingest.Coverage
	saved    []normalize.ID
	savedAt  time.Time
	// first is the time of the first line, replayed or not.
	first atomic.Int64
}

func (s *session) see(e *normalize.Event) { s.first.CompareAndSwap(0, e.Time) }

func (s *session) watch(ctx context.Context, silence time.Duration) error {
	// Measured to Drained, so that a blocked queue does not look like a hung fly.
	if drained := s.feed.Drained(); drained.Sub(s.began) > silence && drained.Sub(s.feed.Heard()) > silence {
		return fmt.Errorf("fly logs printed nothing for %s: either it hung, or the conductor is down", silence)
	}
	if err := s.vouch(); err != nil || time.Since(s.savedAt) < commitEvery {
		return err
	}
	return s.commit(ctx)
}

// vouch covers the time from the first replayed line to the last sign of life,
// since fly can hang without a word.
func (s *session) vouch() error {
	first, heard := s.first.Load(), s.feed.Heard()
	if first == 0 || s.feed.Drained().Before(heard) {
		return nil
	}
	s.env.CaughtUp(heard)
	// The replay may begin in the middle of its first second.
	return s.coverage.Extend(time.UnixMilli(first).Add(time.Second), heard.Add(-lateLines))
}

func (s *session) commit(ctx context.Context) error {
	ids := s.recent.IDs()
	if slices.Equal(ids, s.saved) {
		return nil
	}
	s.saved, s.savedAt = ids, time.Now()
	return s.env.Commit(ctx, s.key, ids)
}
