// Package postgres reads arbe's database: the ledger, the history of the other
// tables, and the list of threads. It only ever opens read-only transactions.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"rallylog/ingest"
)

const (
	// DefaultSchema holds arbe's tables.
	DefaultSchema = "public"
	// DefaultLedgerEvery is the pause between two reads of the ledger.
	DefaultLedgerEvery = 5 * time.Second
	// DefaultTablesEvery is the pause between two looks at the other tables.
	DefaultTablesEvery = 10 * time.Second
	// DefaultLateRows is how long after its created_at a ledger row may commit.
	DefaultLateRows = 5 * time.Minute

	connectTimeout = 15 * time.Second
	// snapshotTimeout also ends the wait on a connection that has died silently.
	snapshotTimeout = 5 * time.Minute
	closeTimeout    = time.Second
)

// settings are local to the transaction, since a pooler shares the session.
// The lock timeout keeps our reads from queueing behind a migration.
const settings = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL TIME ZONE 'UTC'; SET LOCAL statement_timeout = '2min'; SET LOCAL lock_timeout = '5s'; SET LOCAL extra_float_digits = 1`

// Config is the [postgres] section.
type Config struct {
	Schema      string          `toml:"schema"`
	LedgerEvery ingest.Duration `toml:"ledger_every"`
	TablesEvery ingest.Duration `toml:"tables_every"`
	LateRows    ingest.Duration `toml:"late_rows"`

	// URL is the connection string, which holds the password.
	URL string `toml:"-"`
}

func (c Config) schema() string { return cmp.Or(c.Schema, DefaultSchema) }

// database is a connection that opens when it is first needed.
type database struct {
	url  string
	conn *pgx.Conn
}

func (d *database) connect(ctx context.Context) error {
	if d.url == "" {
		return errors.New("set DATABASE_URL (or SUPABASE_DB_URL) to a connection string such as postgres://rallylog:PASSWORD@HOST:5432/postgres")
	}
	cfg, err := pgx.ParseConfig(d.url)
	if err != nil {
		// The error would quote the string.
		return errors.New("DATABASE_URL is not a Postgres connection string; percent-encode any symbols in its password")
	}
	// The transaction pooler has no prepared statements.
	cfg.DefaultQueryExecMode = pgx.QueryExecModeExec
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, connectTimeout)
	cfg.RuntimeParams["application_name"] = cmp.Or(cfg.RuntimeParams["application_name"], "rallylog")
	if d.conn, err = pgx.ConnectConfig(ctx, cfg); err != nil {
		return fmt.Errorf("%w; check DATABASE_URL", err)
	}
	return nil
}

// snapshot runs read in one read-only transaction.
func (d *database) snapshot(ctx context.Context, read func(context.Context, pgx.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, snapshotTimeout)
	defer cancel()
	if d.conn == nil {
		if err := d.connect(ctx); err != nil {
			return err
		}
	}
	err := pgx.BeginTxFunc(ctx, d.conn, pgx.TxOptions{BeginQuery: settings}, func(tx pgx.Tx) error { return read(ctx, tx) })
	if err == nil {
		return nil
	}
	if d.conn.IsClosed() {
		err = fmt.Errorf("lost the connection to Postgres: %w", err)
	}
	d.Close()
	const insufficientPrivilege = "42501"
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == insufficientPrivilege {
		return fmt.Errorf("%w; grant the role USAGE on the schema and SELECT on the table", err)
	}
	return err
}

// Close frees the connection.
func (d *database) Close() {
	if d.conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = d.conn.Close(ctx)
	d.conn = nil
}
