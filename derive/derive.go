// Package derive keeps the derived tables current, by running the steps in
// queries/derive over what was loaded since they last ran.
//
// Work goes in numbered rounds. The steps find their work as the rows of rounds
// that are not settled, and a round is settled last of all, so the repair after
// a crash is simply the next round.
package derive

import (
	"context"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"rallylog/internal/moment"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// Refresher runs the rounds. Only one may work on a store at a time, and after
// an error it must be replaced by a new one.
type Refresher struct {
	client  *clickhouse.Client
	lanes   []*lane
	round   uint64
	settled uint64
}

// smallRound is about the number of events that take as long to derive as the steps take to plan.
const smallRound = 20_000

// Resume takes over from whichever refresher ran last, however that ended.
func Resume(ctx context.Context, client *clickhouse.Client, log *zap.Logger) (*Refresher, error) {
	r := &Refresher{client: client}
	if err := r.resume(ctx, log); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Refresher) resume(ctx context.Context, log *zap.Logger) error {
	if err := r.client.Scan(ctx, "SELECT max(latest), max(settled) FROM rounds", nil, &r.round, &r.settled); err != nil {
		return err
	}
	r.round++ // The round after the latest may have written rows.
	// The record refuses the statements of the last refresher that are yet to start, and the sessions then stop those that run.
	if err := r.record(ctx); err != nil {
		return err
	}
	for _, name := range queries.Lanes() {
		session, err := r.client.Session(ctx, "derive-"+name)
		if err != nil {
			return err
		}
		r.lanes = append(r.lanes, &lane{session: session, steps: queries.Steps(name), log: log, hasRows: map[string]bool{}})
	}
	return nil
}

// Round is the number that rows loaded before the next Refresh must carry.
func (r *Refresher) Round() uint64 { return r.round }

// Refresh derives all that was loaded, which is about that many events. It asks mayWrite before each change to a table.
func (r *Refresher) Refresh(ctx context.Context, events int, mayWrite func(context.Context) error) error {
	if events < smallRound {
		ctx = clickhouse.Small(ctx)
	}
	// A failure stops the other lanes between statements, not during one, which might then outlive the round.
	group, healthy := errgroup.WithContext(ctx)
	p := pass{mayWrite: mayWrite, failed: healthy.Done(), done: map[string]chan struct{}{},
		params: clickhouse.Params{"round": r.round, "settled": r.settled, "until": moment.Latest}}
	for _, l := range r.lanes {
		for _, step := range l.steps {
			p.done[step.Name] = make(chan struct{})
		}
	}
	for _, l := range r.lanes {
		group.Go(func() error { return l.run(ctx, p) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.settled = r.round
	return r.record(ctx)
}

func (r *Refresher) record(ctx context.Context) error {
	params := clickhouse.Params{"latest": r.round, "settled": r.settled}
	r.round++
	return r.client.Exec(ctx, "INSERT INTO rounds SELECT 1, {latest:UInt64}, {settled:UInt64}", params)
}

// Close ends the refresher's sessions.
func (r *Refresher) Close() {
	for _, l := range r.lanes {
		l.session.Close()
	}
}
