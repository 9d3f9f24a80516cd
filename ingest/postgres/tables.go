package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	// GoneField is true in the last record of a row that has left its table.
	// That record holds nothing else but the row's key.
	GoneField = "row_gone"
	// stallTime is how late a poll may be before the time since the last counts as unwatched.
	stallTime = 30 * time.Second
)

var watched = []string{"threads", "agents", "houses", "environments", "sandboxes", "wf_conductors", runsName}

// Tables records each row of the watched tables when it appears, changes or disappears.
type Tables struct{ cfg Config }

// NewTables returns the collector.
func NewTables(cfg Config) *Tables { return &Tables{cfg} }

// Name implements ingest.Collector.
func (*Tables) Name() string { return "tables" }

func (c *Tables) describe(ctx context.Context, tx pgx.Tx) ([]table, error) {
	tables, err := describe(ctx, tx, c.cfg.schema(), watched...)
	if err == nil && len(tables) == 0 {
		err = fmt.Errorf("the schema %s has none of arbe's tables; check the database in DATABASE_URL, and `schema` under [postgres]", c.cfg.schema())
	}
	return tables, err
}

// Check implements ingest.Collector.
func (c *Tables) Check(ctx context.Context) error {
	db := &database{url: c.cfg.URL}
	defer db.Close()
	return db.snapshot(ctx, func(ctx context.Context, tx pgx.Tx) error {
		tables, err := c.describe(ctx, tx)
		for _, t := range tables {
			err = errors.Join(err, t.limit())
		}
		return err
	})
}

// tablesRun is one Run of Tables.
type tablesRun struct {
	*Tables
	env *ingest.Env
	// marks are keyed by table, a space, and the row's key.
	marks       *ingest.Marks[rowMark]
	coverage    *ingest.Coverage
	since, last time.Time
}

// Run implements ingest.Collector.
func (c *Tables) Run(ctx context.Context, env *ingest.Env) error {
	marks, err := ingest.LoadMarks[rowMark](ctx, env, "postgres/tables")
	if err != nil {
		return err
	}
	r := &tablesRun{Tables: c, env: env, marks: marks, coverage: ingest.NewCoverage(env.Out, normalize.Span{Source: normalize.Postgres})}
	db := &database{url: c.cfg.URL}
	defer db.Close()
	return marks.CommitDuring(ctx, func(ctx context.Context) (err error) {
		for err == nil {
			if err = db.snapshot(ctx, r.poll); err == nil {
				err = ingest.Sleep(ctx, r.every())
			}
		}
		return cmp.Or(r.coverage.Report(), err)
	})
}

func (c *Tables) every() time.Duration { return c.cfg.TablesEvery.Or(DefaultTablesEvery) }

func (r *tablesRun) poll(ctx context.Context, tx pgx.Tx) error {
	now := time.Now().Round(0)
	tables, err := r.describe(ctx, tx)
	if err != nil {
		return err
	}
	known := r.digests()
	var limits error
	complete := true
	for _, t := range tables {
		limits = errors.Join(limits, t.limit())
		// A table that was never readable has no rows here that could go stale.
		if t.limit() != nil && (len(t.columns) > 0 || known[t.String()] != nil) {
			complete = false
		}
		if len(t.columns) == 0 {
			continue
		}
		diff, err := compare(ctx, tx, t, cmp.Or(known[t.String()], &digest{}))
		if err == nil {
			err = r.emit(t, diff, now)
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", t, err)
		}
	}
	r.env.CaughtUp(now)
	if limits != nil {
		r.env.Warn(limits)
	}
	if !complete {
		r.last = time.Time{}
		return nil
	}
	if now.Sub(r.last) > r.every()+stallTime {
		r.since = now
	}
	r.last = now
	return r.coverage.Extend(r.since, now)
}

func (r *tablesRun) digests() map[string]*digest {
	digests := map[string]*digest{}
	for key, mark := range r.marks.All() {
		name, _, _ := strings.Cut(key, " ")
		if digests[name] == nil {
			digests[name] = &digest{}
		}
		digests[name][mark.Bucket] += mark.Hash
	}
	return digests
}

// emit records what is new in diff, and the end of each known row that diff lacks.
func (r *tablesRun) emit(t table, diff difference, now time.Time) error {
	if diff.differs == [buckets]bool{} {
		return nil
	}
	prefix := t.String() + " "
	var lines bytes.Buffer
	current := map[string]rowMark{}
	for _, row := range diff.rows {
		current[prefix+row.Key] = row.rowMark
		if r.marks.Get(prefix+row.Key) != row.rowMark {
			fmt.Fprintf(&lines, "%s\n", row.JSON)
		}
	}
	for name, mark := range r.marks.All() {
		key, ours := strings.CutPrefix(name, prefix)
		if _, present := current[name]; present || !ours || !diff.differs[mark.Bucket] {
			continue
		}
		current[name] = rowMark{}
		if t.key != "" && !t.filtered && json.Valid([]byte(key)) {
			id := json.RawMessage(key)
			_ = json.NewEncoder(&lines).Encode(map[string]any{"id": id, t.key: id, GoneField: true})
		}
	}

	in := normalize.Input{Name: t.name, Source: normalize.Postgres, Modified: now}
	if t.schema == runsSchema {
		in.Name = runsName
	}
	if _, err := r.env.Read(&lines, in, r.env.Out); err != nil {
		return err
	}
	for name, mark := range current {
		r.marks.Set(name, mark)
	}
	return nil
}
