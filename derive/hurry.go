package derive

import (
	"context"
	"sync"

	"rallylog/sinks/clickhouse"
)

// trail is the state of the lanes that hurried rounds leave behind.
type trail struct {
	trailing *background
	// loaded is the last hurried round that had a load, and waiting counts the events that those lanes have not started on.
	loaded  uint64
	waiting int
}

// background is one run of the trailing lanes. Its err may be read once it has ended.
type background struct {
	round uint64
	stop  context.CancelFunc
	ended chan struct{}
	err   error
}

// Hurry is Refresh for a small round. It returns once rallies shows the entries.
// Lines and charges follow in the background, several rounds at a time, and a later round settles them.
func (r *Refresher) Hurry(ctx context.Context, events int, mayWrite func(context.Context) error) error {
	flowing := r.Behind()
	r.loaded, r.waiting = r.round, r.waiting+events
	return r.advance(ctx, flowing, mayWrite)
}

// Continue is a hurried round with no load. While the flow pauses, it is due whenever Behind holds and Trailing does not.
func (r *Refresher) Continue(ctx context.Context, mayWrite func(context.Context) error) error {
	return r.advance(ctx, false, mayWrite)
}

// CatchUp finishes what Hurry has left, if anything. It must come before any other change to the tables.
func (r *Refresher) CatchUp(ctx context.Context, mayWrite func(context.Context) error) error {
	if !r.Behind() {
		return nil
	}
	return r.Refresh(ctx, 0, mayWrite)
}

// Behind reports whether a hurried load is not settled yet.
func (r *Refresher) Behind() bool { return r.loaded > r.settled }

// Trailing reports whether lanes are at work in the background.
func (r *Refresher) Trailing() bool {
	if r.trailing == nil {
		return false
	}
	select {
	case <-r.trailing.ended:
		return false
	default:
		return true
	}
}

// advance runs the lanes on the way to rallies. It also starts the others, or settles what they have finished.
func (r *Refresher) advance(ctx context.Context, flowing bool, mayWrite func(context.Context) error) (err error) {
	ahead, ripe, starts := []*lane{r.threads, r.rallies}, r.settled, r.trailing == nil
	if starts {
		// Coverage must not see the spans of a later round, whose records the other lanes may miss.
		ahead = append(ahead, r.coverage)
	} else if !r.Trailing() || r.round >= r.recorded+lead {
		if ripe, err = r.collect(); err != nil {
			return err
		}
		r.rallies.reached = r.settled
	}
	p := r.newPass(ripe, mayWrite, ahead)
	if starts {
		r.startTrailing(ctx, p.followedBy(r.others), flowing)
	}
	if err := p.run(clickhouse.Small(ctx), ahead); err != nil {
		return err
	}
	if ripe > r.settled {
		return r.settle(ctx, ripe)
	}
	r.round++
	return nil
}

func (r *Refresher) startTrailing(ctx context.Context, p pass, flowing bool) {
	if flowing {
		p.turn = new(sync.Mutex)
	}
	ctx, stop := context.WithCancel(sized(ctx, r.waiting))
	b := &background{round: r.round, stop: stop, ended: make(chan struct{})}
	r.trailing, r.waiting = b, 0
	go func() {
		defer close(b.ended)
		defer stop()
		b.err = p.run(ctx, r.others)
	}()
}

// collect waits for the trailing lanes, and returns the round that they have reached.
func (r *Refresher) collect() (uint64, error) {
	b := r.trailing
	if b == nil {
		return r.settled, nil
	}
	<-b.ended
	r.trailing = nil
	return b.round, b.err
}
