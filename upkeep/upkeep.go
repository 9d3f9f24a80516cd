// Package upkeep changes what a store already holds: it erases, expires and
// reparses, and writes and reads backups.
//
// Everything in a store follows from its events, rejects and spans. So to
// change some events, a job stages their new versions along with all that is
// derived together with them, deletes those from every table, and loads the
// staged ones as any others. It knows no table by name but the few that it reads.
package upkeep

import (
	"context"
	"embed"
	"fmt"
	"strings"
	"time"

	"rallylog/derive"
	"rallylog/sinks/clickhouse"
)

//go:embed sql
var sqlFiles embed.FS

// statement returns a file of sql/, with each $NAME in pairs replaced by the text after it.
func statement(name string, pairs ...string) string {
	text, err := sqlFiles.ReadFile("sql/" + name + ".sql")
	if err != nil {
		panic(err) // The folder is embedded.
	}
	return strings.NewReplacer(pairs...).Replace(string(text))
}

// Keeper belongs to whoever holds the loader's lease. After an error it must be replaced.
type Keeper struct {
	client    *clickhouse.Client
	refresher *derive.Refresher
	// mayWrite fails once the lease is lost.
	mayWrite func(context.Context) error

	marks     marks
	retention Retention
	// expiredOn is the day on which nothing was last due to expire.
	expiredOn time.Time
}

// Open first finishes the job that an earlier keeper left half done, if there is one.
func Open(ctx context.Context, client *clickhouse.Client, refresher *derive.Refresher, mayWrite func(context.Context) error) (*Keeper, error) {
	k := &Keeper{client: client, refresher: refresher, mayWrite: mayWrite}
	var unfinished uint64
	var littered, marked bool
	err := client.Scan(ctx, statement("state"), nil, &unfinished, &littered, &marked, &k.retention.TextDays, &k.retention.AllDays, &k.expiredOn)
	switch {
	case err != nil:
	case unfinished != 0:
		if err = k.finish(ctx, unfinished); err != nil {
			err = fmt.Errorf("finish an erasure or reparse that was cut short: %w", err)
		}
	case littered:
		err = k.clear(ctx)
	}
	if err == nil && (marked || unfinished != 0) {
		err = k.loadMarks(ctx)
	}
	return k, err
}

// run executes each of the statements in text.
func (k *Keeper) run(ctx context.Context, text string, params clickhouse.Params) error {
	for one := range strings.SplitSeq(text, ";\n") {
		if err := k.client.Exec(ctx, one, params); err != nil {
			return err
		}
	}
	return nil
}

// each scans every row of a statement's result, and calls use on it.
func (k *Keeper) each(ctx context.Context, text string, params clickhouse.Params, use func() error, into ...any) error {
	rows, err := k.client.Query(ctx, text, params)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := use(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// await returns once a statement counts nothing.
func (k *Keeper) await(ctx context.Context, count string, params clickhouse.Params, nudge func() error) error {
	const poll = 100 * time.Millisecond
	for {
		var n uint64
		if err := k.client.Scan(ctx, count, params, &n); n == 0 || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(poll):
		}
		if err := nudge(); err != nil {
			return err
		}
	}
}
