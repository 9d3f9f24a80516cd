package derive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// lane runs one folder's steps, in a session that holds their temporary tables.
type lane struct {
	session *clickhouse.Session
	steps   []queries.Step
	log     *zap.Logger
}

// pass is what the lanes share during one round.
type pass struct {
	params   clickhouse.Params
	mayWrite func(context.Context) error
	// done has a channel for each step, which is closed when the step is over.
	done   map[string]chan struct{}
	failed <-chan struct{}
}

func (l *lane) run(ctx context.Context, p pass) error {
	hasRows := map[string]bool{}
	for _, step := range l.steps {
		for _, earlier := range step.After {
			select {
			case <-p.done[earlier]:
			case <-p.failed:
				return errors.New("the round was cut short")
			}
		}
		if step.Needs == "" || hasRows[step.Needs] {
			started := time.Now()
			if err := l.step(ctx, step, p, hasRows); err != nil {
				return fmt.Errorf("derive %s: %w", step.Name, err)
			}
			l.log.Debug("derived", zap.String("step", step.Name), zap.Duration("took", time.Since(started)))
		}
		close(p.done[step.Name])
	}
	return l.session.Exec(ctx, "DROP TEMPORARY TABLE "+strings.Join(slices.Collect(maps.Keys(hasRows)), ", "), nil)
}

// step notes in hasRows each table that it keeps.
func (l *lane) step(ctx context.Context, step queries.Step, p pass, hasRows map[string]bool) error {
	if step.Keeps == "" {
		if step.Shortcut != "" && !hasRows[queries.Replaced] {
			step.SQL = step.Shortcut
		}
		if err := p.mayWrite(ctx); err != nil {
			return err
		}
		return l.session.Exec(ctx, step.SQL, p.params)
	}
	if err := l.session.Exec(ctx, step.SQL, p.params); err != nil {
		return err
	}
	var filled bool
	err := l.session.Scan(ctx, "SELECT toBool(count()) FROM "+step.Keeps, nil, &filled)
	hasRows[step.Keeps] = filled
	return err
}
