package derive

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"rallylog/internal/moment"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// fencedRound is the round's number, unless another refresher has resumed since. A statement
// may reach the server long after it was allowed, and nothing would ever retire its rows.
const fencedRound = `assumeNotNull((SELECT toUInt64({round:UInt64} + throwIf(max(latest) >= {round:UInt64}, 'another loader has taken over')) FROM rounds))`

// lane runs one folder's steps, in a session that holds their temporary tables.
type lane struct {
	session *clickhouse.Session
	steps   []queries.Step
	log     *zap.Logger
	// hasRows says of each temporary table that exists whether it may have rows. All are empty between rounds.
	hasRows map[string]bool
	// reached is the round that the steps take as settled: the last in which they ran.
	reached uint64
}

func (l *lane) run(ctx context.Context, p pass) error {
	for _, step := range l.steps {
		for _, earlier := range step.After {
			if err := p.await(earlier); err != nil {
				return err
			}
		}
		if l.due(step, p) {
			if err := p.inTurn(func() error { return l.logged(ctx, step, p) }); err != nil {
				return err
			}
		}
		close(p.done[step.Name])
	}
	for table, filled := range l.hasRows {
		if filled {
			if err := l.session.Exec(ctx, "TRUNCATE TEMPORARY TABLE "+table, nil); err != nil {
				return err
			}
			l.hasRows[table] = false
		}
	}
	l.reached = p.round
	return nil
}

func (l *lane) due(step queries.Step, p pass) bool {
	if step.Settling && p.ripe <= l.reached {
		// Later steps read its table, so that must exist.
		_, exists := l.hasRows[step.Keeps]
		return step.Keeps != "" && !exists
	}
	return step.Needs == "" || l.hasRows[step.Needs]
}

func (l *lane) logged(ctx context.Context, step queries.Step, p pass) error {
	started, cost := time.Now(), new(clickhouse.Cost)
	if err := l.step(cost.Meter(ctx), step, p, cost); err != nil {
		return fmt.Errorf("derive %s: %w", step.Name, err)
	}
	l.log.Debug("derived", zap.String("step", step.Name), zap.Duration("took", time.Since(started)),
		zap.Duration("cpu", cost.CPU), zap.Uint64("rows_read", cost.RowsRead))
	return nil
}

func (l *lane) step(ctx context.Context, step queries.Step, p pass, cost *clickhouse.Cost) error {
	params := clickhouse.Params{"round": p.round, "settled": l.reached, "ripe": p.ripe, "until": moment.Latest}
	if step.Keeps == "" {
		if step.Shortcut != "" && !l.hasRows[step.Replaces] {
			step.SQL = step.Shortcut
		}
		if err := p.mayWrite(ctx); err != nil {
			return err
		}
		return l.session.Exec(ctx, strings.ReplaceAll(step.SQL, "{round:UInt64}", fencedRound), params)
	}
	if _, exists := l.hasRows[step.Keeps]; exists {
		step.SQL = step.Refill
	}
	if err := l.session.Exec(ctx, step.SQL, params); err != nil {
		return err
	}
	var err error
	filled := true
	if cost.RowsWritten == 0 && slices.ContainsFunc(l.steps, func(later queries.Step) bool { return later.Needs == step.Keeps || later.Replaces == step.Keeps }) {
		err = l.session.Scan(ctx, "SELECT toBool(count()) FROM "+step.Keeps, nil, &filled)
	}
	l.hasRows[step.Keeps] = filled
	return err
}
