package derive

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// longestRest bounds the pause after a step that takes turns.
const longestRest = 100 * time.Millisecond

// pass is what some lanes share while they work on one round.
type pass struct {
	round uint64
	// ripe is the round up to which lines and charges are derived, by the time that rallies are.
	ripe     uint64
	mayWrite func(context.Context) error
	// done has a channel for each step that may be waited for, which is closed when the step is over.
	done   map[string]chan struct{}
	failed <-chan struct{}
	// turn, if set, has the steps run one at a time with rests between, to leave the cores to other lanes.
	turn *sync.Mutex
}

func (r *Refresher) newPass(ripe uint64, mayWrite func(context.Context) error, lanes []*lane) pass {
	return pass{round: r.round, ripe: ripe, mayWrite: mayWrite, done: map[string]chan struct{}{}}.followedBy(lanes)
}

// followedBy returns a pass for more lanes. They may wait for the steps of p, but not those for them.
func (p pass) followedBy(lanes []*lane) pass {
	p.done = maps.Clone(p.done)
	for _, l := range lanes {
		for _, step := range l.steps {
			p.done[step.Name] = make(chan struct{})
		}
	}
	return p
}

func (p pass) run(ctx context.Context, lanes []*lane) error {
	// A failure stops the other lanes between statements, not during one, which might then outlive the round.
	group, healthy := errgroup.WithContext(ctx)
	p.failed = healthy.Done()
	for _, l := range lanes {
		group.Go(func() error { return l.run(ctx, p) })
	}
	return group.Wait()
}

// await returns once a step is over, or at once if the step is no part of the pass.
func (p pass) await(step string) error {
	done, ok := p.done[step]
	if !ok {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-p.failed:
		return errors.New("the round was cut short")
	}
}

func (p pass) inTurn(step func() error) error {
	if p.turn != nil {
		p.turn.Lock()
		defer func(started time.Time) { time.AfterFunc(min(time.Since(started), longestRest), p.turn.Unlock) }(time.Now())
	}
	return step()
}
