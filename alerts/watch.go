package alerts

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"rallylog/ingest"
	"rallylog/internal/output"
	"rallylog/sinks/bus"
)

const (
	tick = time.Second
	// brokenKey fires while a rule cannot be judged, so that its silence is not taken for health.
	brokenKey = "(the rule cannot be checked)"
)

// Watcher judges the rules of a store. Of several, one at a time does.
type Watcher struct {
	// Rules is asked anew each time, so that a change needs no restart.
	Rules   func() ([]Rule, error)
	Ask     func(context.Context, Rule) (output.Grid, error)
	Webhook Webhook
	// Bus keeps what is firing, and the lease.
	Bus *bus.Bus
	Log *zap.Logger

	lease    *bus.Lease
	judgedAt map[string]time.Time
}

// Run returns when ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	defer func() { w.lease.Release() }()
	w.judgedAt = map[string]time.Time{}
	for lastTrouble := ""; ingest.Sleep(ctx, tick) == nil; {
		if err := w.judgeDue(ctx); err != nil && ctx.Err() == nil && err.Error() != lastTrouble {
			lastTrouble = err.Error()
			w.Log.Warn("an alert could not be checked or sent; it is tried again at its next interval", zap.Error(err))
		}
	}
}

func (w *Watcher) judgeDue(ctx context.Context) error {
	rules, err := w.Rules()
	for _, rule := range rules {
		if time.Since(w.judgedAt[rule.Name]) < rule.Every.Or(defaultEvery) {
			continue
		}
		if held, err := w.hold(ctx); !held {
			return err
		}
		w.judgedAt[rule.Name] = time.Now()
		err = errors.Join(err, w.judge(ctx, rule))
	}
	return err
}

func (w *Watcher) hold(ctx context.Context) (held bool, err error) {
	if w.lease != nil {
		if err := w.lease.Confirm(ctx); !errors.Is(err, bus.ErrLeaseLost) {
			return err == nil, err
		}
		w.lease.Release()
	}
	w.lease, _, err = w.Bus.TryLease(ctx, bus.Alerting, func() []byte { return nil })
	return w.lease != nil, err
}

// judge posts each change, and only then records it, so a post that fails is made again.
func (w *Watcher) judge(ctx context.Context, rule Rule) error {
	place, firing := "alerts/"+rule.Name, map[string]bool{}
	saved, err := w.Bus.Load(ctx, place)
	if err == nil && saved != nil {
		err = json.Unmarshal(saved, &firing)
	}
	if err != nil {
		return err
	}
	matches, broken := w.matches(ctx, rule)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	keys := slices.Sorted(maps.Keys(firing))
	if broken != nil {
		matches, keys = map[string]string{brokenKey: output.Line(broken.Error())}, nil // Nothing is known to have recovered.
	}
	// A stop between a post and its record would repeat the post.
	ctx, cancel := ingest.Draining(ctx)
	defer cancel()
	for _, key := range append(keys, slices.Sorted(maps.Keys(matches))...) {
		detail, fires := matches[key]
		if fires == firing[key] {
			continue
		}
		// The query may have taken long enough for another process to take over, and to post this.
		if err := w.lease.Confirm(ctx); err != nil {
			return err
		}
		if err := w.Webhook.post(ctx, rule, key, detail, fires); err != nil {
			return err
		}
		if firing[key] = true; !fires {
			delete(firing, key)
		}
		saved, _ = json.Marshal(firing)
		if err := w.Bus.Save(ctx, place, saved); err != nil {
			return err
		}
	}
	return broken
}

func (w *Watcher) matches(ctx context.Context, rule Rule) (map[string]string, error) {
	if rule.problem != nil {
		return nil, rule.problem
	}
	grid, err := w.Ask(ctx, rule)
	if err != nil {
		return nil, err
	}
	return rule.matches(grid)
}
