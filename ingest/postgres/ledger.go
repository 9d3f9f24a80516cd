package postgres

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	ledgerTable = "usage_events"
	ledgerKey   = "postgres/ledger"
	// pageRows is about how many rows one transaction reads.
	pageRows = 20_000
	// remembered rows are not queued again when their second gains another.
	remembered = 512
	// idleCommit is how often the checkpoint moves while no rows come.
	idleCommit = time.Minute
	// endOfTime is in Unix seconds.
	endOfTime = 253402300799

	second  = `floor(extract(epoch FROM created_at))::bigint`
	inRange = `created_at >= to_timestamp($1::bigint) AND created_at < to_timestamp($2::bigint)`
)

// Ledger follows usage_events. It counts the rows of each recent second, and
// reads a second again, whole, when its count changes. That finds late commits,
// needs no id column, and keeps apart two rows that look the same.
type Ledger struct{ cfg Config }

// NewLedger returns the collector.
func NewLedger(cfg Config) *Ledger { return &Ledger{cfg} }

// Name implements ingest.Collector.
func (*Ledger) Name() string { return "ledger" }

// Check implements ingest.Collector.
func (l *Ledger) Check(ctx context.Context) error {
	db := &database{url: l.cfg.URL}
	defer db.Close()
	return db.snapshot(ctx, func(ctx context.Context, tx pgx.Tx) error {
		t, err := require(ctx, tx, l.cfg.schema(), ledgerTable, "created_at")
		if err != nil {
			return err
		}
		return ledgerLimit(t)
	})
}

// ledgerLimit returns why the ledger gives no coverage, or nil.
func ledgerLimit(t table) error {
	if !t.has("trace_id") {
		return fmt.Errorf("the role %s sees no trace_id column in %s, so charges cannot be joined to rallies; grant SELECT on it", t.role, t)
	}
	return t.limit()
}

// ledgerPlace is the checkpoint.
type ledgerPlace struct {
	// From is the first Unix second that may still gain rows, and Counts the rows read of each second since.
	From   int64
	Counts map[int64]int64
	Recent []normalize.ID
	// Covered is where the next span begins, in Unix milliseconds.
	Covered int64
	// Limited records that rows after Covered may have been hidden.
	Limited bool
}

// ledgerRun is one Run of the Ledger.
type ledgerRun struct {
	cfg      Config
	env      *ingest.Env
	place    ledgerPlace
	recent   *ingest.Recent
	coverage *ingest.Coverage
	since    time.Time
	// next is the second at which the next page begins, while a poll has more.
	next    int64
	changed bool
}

// Run implements ingest.Collector.
func (l *Ledger) Run(ctx context.Context, env *ingest.Env) error {
	r := &ledgerRun{cfg: l.cfg, env: env, coverage: ingest.NewCoverage(env.Out, normalize.Span{Source: normalize.Ledger})}
	r.place.Counts = map[int64]int64{}
	if err := env.Restore(ctx, ledgerKey, &r.place); err != nil {
		return err
	}
	r.recent = ingest.NewRecent(env.Out, remembered, r.place.Recent)
	db := &database{url: l.cfg.URL}
	defer db.Close()

	for committed := time.Now(); ; {
		err := db.snapshot(ctx, r.readPage)
		if err == nil && (r.changed || time.Since(committed) > idleCommit) {
			err, committed = r.commit(ctx), time.Now()
		}
		if err == nil && r.next == 0 {
			err = ingest.Sleep(ctx, l.cfg.LedgerEvery.Or(DefaultLedgerEvery))
		}
		if err != nil {
			return cmp.Or(r.commit(ctx), err)
		}
	}
}

func (r *ledgerRun) commit(ctx context.Context) error {
	if err := r.coverage.Report(); err != nil {
		return err
	}
	r.place.Recent, r.place.Covered, r.changed = r.recent.IDs(), max(r.place.Covered, r.coverage.Reported()), false
	return r.env.Commit(ctx, ledgerKey, r.place)
}

func (r *ledgerRun) readPage(ctx context.Context, tx pgx.Tx) error {
	t, err := require(ctx, tx, r.cfg.schema(), ledgerTable, "created_at")
	if err != nil {
		return err
	}
	p, limit := &r.place, ledgerLimit(t)
	if limit != nil {
		r.env.Warn(limit)
	} else if p.Limited {
		p.From, p.Counts, r.next = p.Covered/1000, map[int64]int64{}, 0
	}
	p.Limited = limit != nil

	// The page ends with a whole second.
	from := cmp.Or(r.next, p.From)
	var now time.Time
	var first, to int64
	secondOfRow := func(n int) string {
		return fmt.Sprintf(`(SELECT %s FROM %s WHERE %s ORDER BY created_at OFFSET %d LIMIT 1)`, second, t.rows(), inRange, n)
	}
	bounds := `SELECT now(), coalesce(` + secondOfRow(0) + `, $2::bigint), coalesce(` + secondOfRow(pageRows) + ` + 1, $2::bigint)`
	if err := tx.QueryRow(ctx, bounds, from, endOfTime).Scan(&now, &first, &to); err != nil {
		return err
	}
	if err := r.readChanged(ctx, tx, t, from, to); err != nil {
		return err
	}

	// A second is closed only by a snapshot that has read it, and all the open ones before it.
	if from == p.From {
		p.From = max(p.From, min(to, now.Add(-r.cfg.LateRows.Or(DefaultLateRows)).Unix()))
		maps.DeleteFunc(p.Counts, func(second, _ int64) bool { return second < p.From })
	}
	if r.next = to; to == endOfTime {
		r.next = 0
		r.env.CaughtUp(time.Now())
	}
	if p.Limited {
		return nil
	}
	if p.Covered == 0 {
		p.Covered, r.changed = min(first, p.From)*1000, true
	}
	if r.since.IsZero() {
		r.since = time.UnixMilli(p.Covered)
	}
	return r.coverage.Extend(r.since, time.Unix(p.From, 0))
}

// readChanged emits the seconds in a range whose counts are not the known ones.
func (r *ledgerRun) readChanged(ctx context.Context, tx pgx.Tx, t table, from, to int64) error {
	var at, count int64
	var seconds []int64
	changed := map[int64]int64{}
	rows, _ := tx.Query(ctx, `SELECT `+second+`, count(*) FROM `+t.rows()+` WHERE `+inRange+` GROUP BY 1 ORDER BY 1`, from, to)
	_, err := pgx.ForEachRow(rows, []any{&at, &count}, func() error {
		if r.place.Counts[at] != count {
			seconds, changed[at] = append(seconds, at), count
		}
		return nil
	})
	if err != nil || len(seconds) == 0 {
		return err
	}

	var lines bytes.Buffer
	var row []byte
	rows, _ = tx.Query(ctx, `SELECT to_jsonb(r.*)::text AS line FROM `+t.rows()+` WHERE `+inRange+
		` AND `+second+` = ANY($3::bigint[]) ORDER BY created_at, 1`, seconds[0], to, seconds)
	_, err = pgx.ForEachRow(rows, []any{&row}, func() error {
		lines.Write(row)
		return lines.WriteByte('\n')
	})
	if err != nil {
		return err
	}
	if _, err := r.env.Read(&lines, normalize.Input{Name: ledgerTable, Source: normalize.Ledger}, r.recent); err != nil {
		return err
	}
	maps.Copy(r.place.Counts, changed)
	r.changed = true
	return nil
}
