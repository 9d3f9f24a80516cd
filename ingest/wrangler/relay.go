package wrangler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"rallylog/ingest"
)

const (
	stepEvery = 100 * time.Millisecond
	// connectTime is how long a replacement has to connect before another is tried.
	connectTime = 2 * time.Minute
	// renewPause separates the attempts at a replacement, while the old tail works on.
	renewPause = 15 * time.Second
	// remembered events are not queued twice while two tails overlap.
	remembered = 20_000
)

// relay hands over from each tail to the next, without a break.
type relay struct {
	*Collector
	env    *ingest.Env
	recent *ingest.Recent
	tails  sync.WaitGroup

	current, next *tail
	renewAt       time.Time
	// since is when the unbroken run of tails connected.
	since time.Time
	// serving is the deployment that takes the traffic, and confirmed the last
	// time at which that was known to be the one of current.
	serving   string
	confirmed time.Time
}

type listing struct {
	deployment string
	at         time.Time
	err        error
}

// Run implements ingest.Collector.
func (c *Collector) Run(ctx context.Context, env *ingest.Env) error {
	first := c.list(ctx)
	if first.err != nil {
		return first.err
	}
	r := &relay{Collector: c, env: env, recent: ingest.NewRecent(env.Out, remembered, nil), serving: first.deployment, confirmed: first.at}
	defer r.tails.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r.current = r.start(ctx)

	listings := make(chan listing)
	if c.followsDeployments() {
		r.tails.Go(func() { c.keepListing(ctx, listings) })
	}
	steps := time.NewTicker(stepEvery)
	defer steps.Stop()
	for {
		select {
		case <-ctx.Done():
			return cmp.Or(c.coverage.report(), ctx.Err())
		case l := <-listings:
			r.note(l)
		case <-steps.C:
			if err := r.step(ctx); err != nil {
				return cmp.Or(c.coverage.report(), err)
			}
		}
	}
}

func (c *Collector) list(ctx context.Context) listing {
	l := listing{at: time.Now()}
	l.deployment, l.err = c.deployment(ctx)
	return l
}

func (c *Collector) keepListing(ctx context.Context, listings chan<- listing) {
	for ingest.Sleep(ctx, c.cfg.DeploymentsEvery.Or(DefaultDeploymentsEvery)) == nil {
		select {
		case listings <- c.list(ctx):
		case <-ctx.Done():
		}
	}
}

func (r *relay) note(l listing) {
	if l.err != nil {
		r.env.Warn(l.err)
		return
	}
	r.serving = l.deployment
	if r.serving == r.current.deployment {
		r.confirmed = l.at
	}
}

func (r *relay) start(ctx context.Context) *tail {
	t := r.startTail(ctx, r.env, r.recent, r.serving)
	r.tails.Go(func() { <-t.done })
	return t
}

func (r *relay) step(ctx context.Context) error {
	if err := r.vouch(); err != nil {
		return err
	}
	r.renew(ctx)
	return r.current.failure()
}

// renew starts a replacement when one is due, and promotes it once it has connected.
func (r *relay) renew(ctx context.Context) {
	if r.next == nil {
		due := time.Since(r.current.began) > r.cfg.RenewAfter.Or(DefaultRenewAfter) || r.serving != r.current.deployment
		if due && time.Now().After(r.renewAt) {
			r.next = r.start(ctx)
		}
		return
	}
	opened, err := r.next.connected().since, r.next.failure()
	if opened.IsZero() && time.Since(r.next.began) > connectTime {
		err = errors.New("it did not connect")
	}
	if err != nil {
		r.env.Warn(fmt.Errorf("replace the tail: %w", err))
		r.next.stop()
		r.next, r.renewAt = nil, time.Now().Add(renewPause)
		return
	}
	if opened.IsZero() {
		return
	}
	// A new deployment took traffic before its tail was there.
	if r.next.deployment != r.current.deployment || r.current.connected().until.Before(opened) {
		r.since = opened
	}
	// The old tail stays for the invocations that began under it.
	time.AfterFunc(r.longestInvocation(), r.current.stop)
	r.current, r.next = r.next, nil
}

func (r *relay) longestInvocation() time.Duration {
	return r.cfg.LongestInvocation.Or(DefaultLongestInvocation)
}

// vouch stays one invocation behind, since a line arrives only when its invocation ends.
func (r *relay) vouch() error {
	connected := r.current.connected()
	if connected.since.IsZero() {
		return nil
	}
	if r.since.IsZero() {
		r.since = connected.since
	}
	r.env.CaughtUp(connected.until)
	until := connected.until.Add(-r.longestInvocation())
	if r.followsDeployments() {
		until = earlier(until, r.confirmed)
	}
	return r.coverage.extend(r.env, r.Collector, stretch{r.since, until})
}
