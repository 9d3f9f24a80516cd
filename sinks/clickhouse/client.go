// Package clickhouse connects to the store, owns its tables and loads packs into them.
package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	chgo "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// DefaultDatabase is used when the URL names none.
const DefaultDatabase = "rallylog"

// ClickHouse's error codes.
const (
	codeUnknownTable    = 60
	codeUnknownDatabase = 81
	codeReadOnly        = 164
	codeNoDDL           = 392
	codeAccessDenied    = 497
)

// Rows is a result being read.
type Rows = driver.Rows

// Params are values for a statement's {name:Type} placeholders. The server binds them.
type Params map[string]any

// Client runs statements. It is safe for concurrent use.
type Client struct {
	conn    driver.Conn
	options target
	layout  layout
}

// sharedSettings pin what the SQL takes for granted, and let a filter on
// timeline reach the events' index.
var sharedSettings = chgo.Settings{
	"join_use_nulls": 0,
	"enable_join_runtime_filters_index_analysis": 1,
	"query_plan_join_swap_table":                 "false",
	// Reading ahead would have a search for the latest hits read them all.
	"read_in_order_use_buffering": 0,
}

var writerSettings = chgo.Settings{
	// An insert must not return before its rows are on disk.
	"async_insert": 0,
	// A backfill may span any number of months.
	"max_partitions_per_insert_block": 0,
	// Event ids and FINAL already make repeats harmless, and these two cost a third of an insert.
	"optimize_on_insert": 0, "insert_deduplicate": 0, "deduplicate_insert": "disable",
	// Building an index condition from a larger set takes longer than reading.
	"use_index_for_in_with_subqueries_max_values": 20_000,
	// A filter on the sort key then drops rows before FINAL merges them, and not after.
	"optimize_move_to_prewhere_if_final": 1,
	// Compiling takes longer than these statements run.
	"compile_expressions": 0, "compile_aggregate_expressions": 0, "compile_sort_description": 0,
}

// OpenWriter connects, and creates the database if need be. Of several hosts it keeps
// to the first that answers, since each step must read what the one before it wrote.
func OpenWriter(ctx context.Context, config Config) (*Client, error) {
	to, err := config.target()
	if err != nil {
		return nil, err
	}
	client, err := to.with(sharedSettings, writerSettings).firstHost(ctx, target.openOrCreate)
	if err != nil || to.embedded {
		return client, err
	}
	found, err := client.findLayout(ctx)
	if err == nil && to.cluster == "" {
		return client, nil
	}
	if client.Close(); err != nil {
		return nil, err
	}
	return client.options.joinCluster(ctx, found)
}

func (t target) openOrCreate(ctx context.Context) (*Client, error) {
	client, err := t.open(ctx)
	if errorCode(err) != codeUnknownDatabase {
		return client, err
	}
	if client, err = t.withoutDatabase().open(ctx); err != nil {
		return nil, err
	}
	defer client.Close()
	if err := client.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+identifier(t.Auth.Database), nil); err != nil {
		return nil, fmt.Errorf("create the database %s: %w", t.Auth.Database, adviseMigrate(err))
	}
	return t.open(ctx)
}

// ErrEmpty means that nothing was ever loaded, so there is no database yet.
var ErrEmpty = errors.New("ClickHouse has no rallylog database yet: run `rallylog import` first")

// OpenReader connects so that ClickHouse itself refuses every change.
func OpenReader(ctx context.Context, config Config) (*Client, error) {
	to, err := config.target()
	if err != nil {
		return nil, err
	}
	if to.embedded {
		to = to.with(sharedSettings) // Its analyst is read-only by its profile.
	}
	probe, err := to.open(ctx)
	if errorCode(err) == codeUnknownDatabase {
		return nil, ErrEmpty
	}
	if err != nil || to.embedded {
		return probe, err
	}
	var level uint64
	if _, _, err = probe.storedLayout(ctx); err == nil {
		err = probe.Scan(ctx, "SELECT toUInt64(getSetting('readonly'))", nil, &level)
	}
	if err == nil && level == 1 {
		return probe, nil // This user may not even change a setting.
	}
	if probe.Close(); err != nil {
		return nil, err
	}
	if to = to.with(sharedSettings); to.cluster != "" {
		to = to.with(clusterSettings)
	}
	if level == 0 {
		// Level 2 would leave a privileged user table functions that write.
		to = to.with(chgo.Settings{"readonly": 1, "max_memory_usage": 4_000_000_000})
	}
	return to.open(ctx)
}

func (t target) open(ctx context.Context) (*Client, error) {
	conn, err := chgo.Open(t.driverOptions())
	if err != nil {
		return nil, err
	}
	if err := conn.Exec(ctx, "SELECT 1"); err != nil { // Ping would not heed ctx.
		conn.Close()
		return nil, fmt.Errorf("connect to ClickHouse: %w", plain(err))
	}
	return &Client{conn: conn, options: t}, nil
}

// firstHost returns a client of the first host that answers, be it with a refusal.
func (t target) firstHost(ctx context.Context, open func(target, context.Context) (*Client, error)) (*Client, error) {
	var failures error
	for _, address := range t.Addr {
		t.Addr = []string{address}
		client, err := open(t, ctx)
		if err == nil || errorCode(err) != 0 {
			return client, err
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}

// OneConnection returns a client whose statements take turns, and share temporary tables until one fails.
func (c *Client) OneConnection(ctx context.Context) (*Client, error) {
	to := c.options
	to.MaxOpenConns, to.MaxIdleConns = 1, 1
	return to.open(ctx)
}

// Close ends its connections.
func (c *Client) Close() { _ = c.conn.Close() }

// Exec runs a statement that returns nothing.
func (c *Client) Exec(ctx context.Context, statement string, params Params) error {
	return plain(c.conn.Exec(ctx, statement, params.arguments(statement)...))
}

// Query runs a statement that returns rows. Closing them early cancels it.
func (c *Client) Query(ctx context.Context, statement string, params Params) (Rows, error) {
	ctx, cancel := context.WithCancel(ctx)
	rows, err := c.conn.Query(ctx, statement, params.arguments(statement)...)
	if err == io.EOF { //nolint:errorlint // A lost connection wraps it.
		err = errors.New("the statement has no result: use SELECT, SHOW, DESCRIBE or EXPLAIN")
	}
	if err != nil {
		cancel()
		return nil, plain(err)
	}
	return cancellingRows{rows, cancel}, nil
}

type cancellingRows struct {
	Rows
	cancel func()
}

func (r cancellingRows) Err() error { return plain(r.Rows.Err()) }

func (r cancellingRows) Close() error {
	defer r.cancel()
	if r.Next() {
		r.cancel() // The driver would read to the end.
	}
	return r.Rows.Close()
}

// Scan reads the first row of a statement's result.
func (c *Client) Scan(ctx context.Context, statement string, params Params, into ...any) error {
	return plain(c.conn.QueryRow(ctx, statement, params.arguments(statement)...).Scan(into...))
}

// Select reads a statement's result into a pointer to a slice of structs with `ch` tags.
func (c *Client) Select(ctx context.Context, into any, statement string, params Params) error {
	return plain(c.conn.Select(ctx, into, statement, params.arguments(statement)...))
}

// arguments leaves out what the statement does not use: given arguments and no
// placeholder, the driver would splice them in wherever it sees ? or @name.
func (p Params) arguments(statement string) (named []any) {
	for name, value := range p {
		if strings.Contains(statement, "{"+name+":") {
			named = append(named, chgo.Named(name, value))
		}
	}
	return named
}

func errorCode(err error) int32 {
	if exception, ok := errors.AsType[*chgo.Exception](err); ok {
		return exception.Code
	}
	return 0
}

// serverError is an exception without the driver's wrapping.
type serverError struct{ exception *chgo.Exception }

func (e serverError) Error() string { return strings.TrimSpace(e.exception.Message) }
func (e serverError) Unwrap() error { return e.exception }

func plain(err error) error {
	if exception, ok := errors.AsType[*chgo.Exception](err); ok {
		return serverError{exception}
	}
	return err
}
