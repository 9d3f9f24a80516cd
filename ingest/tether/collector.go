package tether

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	// DefaultEvery is the pause between looks at the stores.
	DefaultEvery = 500 * time.Millisecond
	// settleTime is how long after a store's last change its modification times can be trusted to show the next.
	settleTime = 2 * time.Second
)

// Config is the [tether] section.
type Config struct {
	// Paths are globs.
	Paths []string        `toml:"paths"`
	Every ingest.Duration `toml:"every"`
}

// Validate returns what is wrong with the section.
func (c Config) Validate() error { return ingest.CheckGlobs(c.Paths) }

// Collector follows every store that the globs match.
type Collector struct{ config Config }

// New returns the collector.
func New(config Config) *Collector { return &Collector{config} }

// Name implements ingest.Collector.
func (*Collector) Name() string { return "tether" }

// Check implements ingest.Collector.
func (c *Collector) Check(context.Context) error {
	paths, err := c.stores()
	for _, path := range paths {
		if s, failure := open(path); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", path, failure))
		} else {
			s.close()
		}
	}
	return err
}

func (c *Collector) stores() (paths []string, err error) {
	for _, glob := range c.config.Paths {
		matches, _ := filepath.Glob(glob) // Validate has checked it.
		paths = append(paths, slices.DeleteFunc(matches, func(path string) bool { return DatabaseOf(path) != "" })...)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s; %s", strings.Join(c.config.Paths, " or "), pathRemedy)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// Run implements ingest.Collector.
func (c *Collector) Run(ctx context.Context, env *ingest.Env) error {
	marks, err := ingest.LoadMarks[mark](ctx, env, "tether")
	if err != nil {
		return err
	}
	f := follower{env: env, marks: marks, settled: map[string]time.Time{}}
	return marks.CommitDuring(ctx, func(ctx context.Context) error {
		for {
			paths, err := c.stores()
			if err != nil {
				return err
			}
			if err := f.lookAtAll(ctx, paths); err != nil {
				return err
			}
			if err := ingest.Sleep(ctx, c.config.Every.Or(DefaultEvery)); err != nil {
				return err
			}
		}
	})
}

type follower struct {
	env   *ingest.Env
	marks *ingest.Marks[mark]
	// settled holds the last change of each store that has been read since.
	settled map[string]time.Time
}

// lookAtAll lets a store that cannot be read stop no other.
func (f *follower) lookAtAll(ctx context.Context, paths []string) error {
	began := time.Now()
	var faults []error
	for _, path := range paths {
		err := f.look(ctx, path)
		if _, isTheStores := errors.AsType[*normalize.InputError](err); isTheStores {
			faults = append(faults, fmt.Errorf("%s: %w", path, err))
		} else if err != nil {
			return err
		}
	}
	if len(faults) == len(paths) {
		return errors.Join(faults...)
	}
	f.env.CaughtUp(began)
	if len(faults) > 0 {
		f.env.Warn(errors.Join(faults...))
	}
	return nil
}

// look opens the store anew each time, so that Tether can still fold its WAL away when it exits.
func (f *follower) look(ctx context.Context, path string) error {
	changed, began := lastChange(path), time.Now()
	if settled, ok := f.settled[path]; ok && settled.Equal(changed) {
		return nil
	}
	key := func(sessionID string) string { return path + "\x00" + sessionID }
	p := pass{recall: func(sessionID string) mark { return f.marks.Get(key(sessionID)) }}
	if _, err := p.read(ctx, path, f.env.Out); err != nil {
		return err
	}
	for sessionID, m := range p.marks {
		f.marks.Set(key(sessionID), m)
	}
	if began.Sub(changed) > settleTime {
		f.settled[path] = changed
	}
	return nil
}

func lastChange(path string) (latest time.Time) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	for _, file := range []string{path, path + "-wal"} {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}
