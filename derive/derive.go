// Package derive keeps the derived tables current, by running the steps in
// queries/derive over what was loaded since they last ran.
//
// Work goes in numbered rounds. The steps find their work as the rows of rounds
// that are not settled, and a round is settled last of all, so the repair after
// a crash is simply the next round.
package derive

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

const (
	// SmallRound is about the number of events that take as long to derive as the steps take to plan.
	SmallRound = 20_000
	// lead is how far the rounds may go past the latest one on record.
	lead = 32
)

// Refresher runs the rounds. Only one may work on a store at a time, and after
// an error it must be replaced by a new one.
type Refresher struct {
	client *clickhouse.Client
	// A rally needs only the first of these lanes and the last. The others may trail.
	threads, coverage, rallies *lane
	others                     []*lane
	round, recorded, settled   uint64
	trail
}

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
	r.round += lead // Any of those rounds may have written rows.
	// The record refuses the statements of the last refresher that are yet to start, and the sessions then stop those that run.
	if err := r.settle(ctx, r.settled); err != nil {
		return err
	}
	named := map[string]**lane{"threads": &r.threads, "coverage": &r.coverage, "rallies": &r.rallies}
	for _, name := range queries.Lanes() {
		session, err := r.client.Session(ctx, "derive-"+name)
		if err != nil {
			return err
		}
		l := &lane{session: session, steps: queries.Steps(name), log: log, hasRows: map[string]bool{}, reached: r.settled}
		if field, ok := named[name]; ok {
			*field = l
		} else {
			r.others = append(r.others, l)
		}
	}
	return nil
}

// Round is the number that rows loaded before the next Refresh or Hurry must carry.
func (r *Refresher) Round() uint64 { return r.round }

// Settled is the round up to which every view is complete.
func (r *Refresher) Settled() uint64 { return r.settled }

// Refresh derives all that was loaded, which is about that many events. It asks mayWrite before each change to a table.
func (r *Refresher) Refresh(ctx context.Context, events int, mayWrite func(context.Context) error) error {
	if _, err := r.collect(); err != nil {
		return err
	}
	ctx = sized(ctx, events+r.waiting)
	r.rallies.reached = r.settled
	if err := r.newPass(r.round, mayWrite, r.lanes()).run(ctx, r.lanes()); err != nil {
		return err
	}
	r.trail = trail{}
	return r.settle(ctx, r.round)
}

func sized(ctx context.Context, events int) context.Context {
	if events < SmallRound {
		return clickhouse.Small(ctx)
	}
	return ctx
}

// settle ends a round. No statement may be under way, since the record would refuse it.
func (r *Refresher) settle(ctx context.Context, through uint64) error {
	r.recorded, r.settled = r.round, through
	r.round++
	return r.client.Exec(ctx, "INSERT INTO rounds SELECT 1, {latest:UInt64}, {settled:UInt64}", clickhouse.Params{"latest": r.recorded, "settled": r.settled})
}

func (r *Refresher) lanes() []*lane {
	return slices.Concat([]*lane{r.threads, r.coverage, r.rallies}, r.others)
}

// Close stops what trails, and ends the refresher's sessions.
func (r *Refresher) Close() {
	if r.trailing != nil {
		r.trailing.stop()
		<-r.trailing.ended
	}
	for _, l := range r.lanes() {
		if l != nil {
			l.session.Close()
		}
	}
}
