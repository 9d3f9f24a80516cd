// Package derive keeps the derived tables current, by running the steps in
// queries/derive over what was loaded since they last ran.
//
// Work goes in numbered rounds. The steps find their work as the rows of rounds
// that are not settled, and a round is settled last of all, so the repair after
// a crash is simply the next round.
package derive

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

var endOfTime = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// Refresher runs the rounds. Only one may work on a store at a time, and after
// an error it must be replaced by a new one.
type Refresher struct {
	client  *clickhouse.Client
	steps   []queries.Step
	log     *zap.Logger
	round   uint64
	settled uint64
}

// Resume takes over from whichever refresher ran last, however that ended.
func Resume(ctx context.Context, client *clickhouse.Client, log *zap.Logger) (*Refresher, error) {
	r := &Refresher{client: client, steps: queries.Steps(), log: log}
	err := client.Scan(client.Exclusively(ctx, "derive"), "SELECT max(latest), max(settled) FROM rounds", nil, &r.round, &r.settled)
	if err != nil {
		return nil, err
	}
	r.round++ // The round after the latest may have written rows.
	return r, r.record(ctx)
}

// Round is the number that rows loaded before the next Refresh must carry.
func (r *Refresher) Round() uint64 { return r.round }

// Refresh derives all that was loaded. It asks mayWrite before each change to a table.
func (r *Refresher) Refresh(ctx context.Context, mayWrite func(context.Context) error) error {
	work := workspace{client: r.client, empty: map[string]bool{}}
	params := clickhouse.Params{"round": r.round, "settled": r.settled, "until": endOfTime}
	for _, step := range r.steps {
		if step.Keeps == "" {
			if err := mayWrite(ctx); err != nil {
				return err
			}
		}
		started := time.Now()
		if err := work.run(r.client.Exclusively(ctx, "derive"), step, params); err != nil {
			return fmt.Errorf("derive %s: %w", step.Name, err)
		}
		r.log.Debug("derived", zap.String("step", step.Name), zap.Duration("took", time.Since(started)))
	}
	r.settled = r.round
	if err := r.record(ctx); err != nil {
		return err
	}
	return work.clear(ctx)
}

func (r *Refresher) record(ctx context.Context) error {
	err := r.client.Exec(ctx, "INSERT INTO rounds SELECT 1, {latest:UInt64}, {settled:UInt64}", clickhouse.Params{"latest": r.round, "settled": r.settled})
	r.round++
	return err
}

// workspace is the temporary tables of one pass over the steps.
type workspace struct {
	client *clickhouse.Client
	kept   []string
	empty  map[string]bool
}

func (w *workspace) run(ctx context.Context, step queries.Step, params clickhouse.Params) error {
	if step.Needs != "" {
		empty, known := w.empty[step.Needs]
		if !known {
			if err := w.client.Scan(ctx, "SELECT toBool(count() = 0) FROM "+step.Needs, nil, &empty); err != nil {
				return err
			}
			w.empty[step.Needs] = empty
		}
		if empty {
			w.empty[step.Keeps] = true
			return nil
		}
	}
	if step.Keeps != "" {
		w.kept = append(w.kept, step.Keeps)
	}
	return w.client.Exec(ctx, step.SQL, params)
}

func (w *workspace) clear(ctx context.Context) error {
	return w.client.Exec(ctx, "DROP TEMPORARY TABLE "+strings.Join(w.kept, ", "), nil)
}
