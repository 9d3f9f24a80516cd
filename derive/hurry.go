package derive

import (
	"context"
	"time"
)

// longestRest bounds how long the trailing lanes wait between two runs.
const longestRest = 2 * time.Second

// trail is the state of the lanes that hurried rounds leave behind.
type trail struct {
	trailing *background
	// loaded is the last hurried round that had a load, and waiting counts the events that they have not started on.
	loaded    uint64
	waiting   int
	restUntil time.Time
}

// background is one run of the trailing lanes. Its err and took may be read once it has ended.
type background struct {
	round uint64
	stop  context.CancelFunc
	ended chan struct{}
	err   error
	took  time.Duration
}

// Hurry is Refresh for a small round of a steady flow. It returns once rallies shows the entries.
// Lines and charges follow in the background, several rounds at a time, and a later round settles them.
func (r *Refresher) Hurry(ctx context.Context, events int, mayWrite func(context.Context) error) error {
	r.loaded, r.waiting = r.round, r.waiting+events
	return r.advance(ctx, events, mayWrite)
}

// Continue is a hurried round with no load. While the flow pauses, it is due whenever Behind holds and Trailing does not.
func (r *Refresher) Continue(ctx context.Context, mayWrite func(context.Context) error) error {
	r.restUntil = time.Time{}
	return r.advance(ctx, 0, mayWrite)
}

// Behind reports whether a hurried load is not settled yet.
func (r *Refresher) Behind() bool { return r.loaded > r.settled }

func (r *Refresher) advance(ctx context.Context, events int, mayWrite func(context.Context) error) (err error) {
	ahead, ripe := []*lane{r.threads, r.rallies}, r.settled
	starts := r.trailing == nil && (time.Now().After(r.restUntil) || r.round >= r.recorded+lead/2)
	if starts {
		// Coverage must not see the spans of a later round, whose records the other lanes may miss.
		ahead = append(ahead, r.coverage)
	} else if r.trailing != nil && (!r.Trailing() || r.round >= r.recorded+lead) {
		if ripe, err = r.collect(); err != nil {
			return err
		}
		r.rallies.reached = r.settled
	}
	p := r.newPass(ripe, mayWrite, ahead)
	if starts {
		r.startTrailing(ctx, p.followedBy(r.others))
	}
	if err := p.run(sized(ctx, events), ahead); err != nil {
		return err
	}
	if ripe == r.settled {
		r.round++
		return nil
	}
	return r.settle(ctx, ripe)
}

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

// CatchUp finishes what Hurry has left, if anything. It must come before any other change to the tables.
func (r *Refresher) CatchUp(ctx context.Context, mayWrite func(context.Context) error) error {
	if !r.Behind() {
		return nil
	}
	return r.Refresh(ctx, 0, mayWrite)
}

func (r *Refresher) startTrailing(ctx context.Context, p pass) {
	ctx, stop := context.WithCancel(sized(ctx, r.waiting))
	b := &background{round: r.round, stop: stop, ended: make(chan struct{})}
	r.trailing, r.waiting = b, 0
	go func() {
		defer close(b.ended)
		defer stop()
		started := time.Now()
		b.err = p.run(ctx, r.others)
		b.took = time.Since(started)
	}()
}

// collect waits for the trailing lanes, and returns the round that they have reached.
func (r *Refresher) collect() (uint64, error) {
	b := r.trailing
	if b == nil {
		return r.settled, nil
	}
	<-b.ended
	// Without a rest they would take a core from the rallies.
	r.trailing, r.restUntil = nil, time.Now().Add(min(b.took, longestRest))
	return b.round, b.err
}
