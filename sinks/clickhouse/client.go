// Package clickhouse connects to the store, owns its tables and loads packs into them.
package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"strconv"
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
)

// Config says how to reach ClickHouse.
type Config struct {
	// URL is clickhouse://, http:// or https://, with the options of clickhouse-go.
	URL string
	// Dial, if set, replaces the address in URL.
	Dial func(context.Context) (net.Conn, error)
}

// Rows is a result being read.
type Rows = driver.Rows

// Params are values for a statement's {name:Type} placeholders. The server binds them.
type Params map[string]any

// Client runs statements. It is safe for concurrent use.
type Client struct {
	conn    driver.Conn
	options *chgo.Options
}

// sharedSettings pin what the SQL takes for granted, and let a filter on
// timeline reach the events' index.
var sharedSettings = chgo.Settings{
	"join_use_nulls": 0,
	"enable_join_runtime_filters_index_analysis": 1,
	"query_plan_join_swap_table":                 "false",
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
	// Compiling takes longer than these statements run.
	"compile_expressions": 0, "compile_aggregate_expressions": 0, "compile_sort_description": 0,
}

// OpenWriter connects, and creates the database if need be.
func OpenWriter(ctx context.Context, config Config) (*Client, error) {
	options, err := config.options()
	if err != nil {
		return nil, err
	}
	client, err := open(ctx, *options, sharedSettings, writerSettings)
	if errorCode(err) != codeUnknownDatabase {
		return client, err
	}
	outside := *options
	outside.Auth.Database = ""
	if client, err = open(ctx, outside); err != nil {
		return nil, err
	}
	defer client.Close()
	if err := client.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}", Params{"name": options.Auth.Database}); err != nil {
		return nil, fmt.Errorf("create the database %s: %w", options.Auth.Database, err)
	}
	return open(ctx, *options, sharedSettings, writerSettings)
}

// ErrEmpty means that nothing was ever loaded, so there is no database yet.
var ErrEmpty = errors.New("ClickHouse has no rallylog database yet: run `rallylog import` first")

// OpenReader connects so that ClickHouse itself refuses every change.
func OpenReader(ctx context.Context, config Config) (*Client, error) {
	options, err := config.options()
	if err != nil {
		return nil, err
	}
	probe, err := open(ctx, *options)
	if errorCode(err) == codeUnknownDatabase {
		return nil, ErrEmpty
	}
	if err != nil {
		return nil, err
	}
	var level uint64
	if err := probe.Scan(ctx, "SELECT toUInt64(getSetting('readonly'))", nil, &level); err != nil {
		probe.Close()
		return nil, err
	}
	if level == 1 {
		return probe, nil // This user may not even change a setting.
	}
	probe.Close()
	if level == 0 {
		// Level 2 would leave a privileged user table functions that write.
		return open(ctx, *options, sharedSettings, chgo.Settings{"readonly": 1, "max_memory_usage": 4_000_000_000})
	}
	return open(ctx, *options, sharedSettings)
}

func open(ctx context.Context, options chgo.Options, settings ...chgo.Settings) (*Client, error) {
	merged := chgo.Settings{}
	for _, some := range append(settings, options.Settings) {
		maps.Copy(merged, some)
	}
	options.Settings = merged
	conn, err := chgo.Open(&options)
	if err != nil {
		return nil, err
	}
	if err := conn.Ping(ctx); err != nil {
		conn.Close()
		return nil, fmt.Errorf("connect to ClickHouse: %w", plain(err))
	}
	return &Client{conn: conn, options: &options}, nil
}

func (c Config) options() (*chgo.Options, error) {
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" {
		// The parser's own error would repeat the password.
		return nil, errors.New("the ClickHouse URL should look like clickhouse://user:password@host:9000/database, with special characters percent-encoded")
	}
	query := address.Query()
	if address.Scheme == "https" {
		query.Set("secure", "true")
		address.RawQuery = query.Encode()
	}
	options, err := chgo.ParseDSN(address.String())
	if err != nil {
		return nil, fmt.Errorf("the ClickHouse URL: %w", err)
	}
	if address.Port() == "" && options.Protocol == chgo.Native {
		port := "9000"
		if options.TLS != nil {
			port = "9440"
		}
		options.Addr = []string{net.JoinHostPort(address.Hostname(), port)}
	}
	options.Auth.Database = cmp.Or(options.Auth.Database, DefaultDatabase)
	if c.Dial != nil {
		options.DialContext = func(ctx context.Context, _ string) (net.Conn, error) { return c.Dial(ctx) }
	}
	return options, nil
}

// Login is how another tool reaches a server.
type Login struct {
	// Protocol is native or http.
	Protocol, Host           string
	Port                     int
	Secure                   bool
	Database, User, Password string
}

// Login returns what the URL says.
func (c Config) Login() (Login, error) {
	options, err := c.options()
	if err != nil {
		return Login{}, err
	}
	return loginOf(options), nil
}

// Login returns how the client connected.
func (c *Client) Login() Login { return loginOf(c.options) }

func loginOf(options *chgo.Options) Login {
	address := url.URL{Host: options.Addr[0]}
	login := Login{Protocol: options.Protocol.String(), Host: address.Hostname(), Secure: options.TLS != nil,
		Database: options.Auth.Database, User: cmp.Or(options.Auth.Username, "default"), Password: options.Auth.Password}
	if login.Port, _ = strconv.Atoi(address.Port()); login.Port == 0 {
		login.Port = map[bool]int{false: 80, true: 443}[login.Secure]
	}
	return login
}

// Address is the host and port.
func (l Login) Address() string { return net.JoinHostPort(l.Host, strconv.Itoa(l.Port)) }

// OneConnection returns a client whose statements take turns, and share temporary tables until one fails.
func (c *Client) OneConnection(ctx context.Context) (*Client, error) {
	options := *c.options
	options.MaxOpenConns, options.MaxIdleConns = 1, 1
	return open(ctx, options)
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
	if exception := new(chgo.Exception); errors.As(err, &exception) {
		return exception.Code
	}
	return 0
}

// serverError is an exception without the driver's wrapping.
type serverError struct{ exception *chgo.Exception }

func (e serverError) Error() string { return strings.TrimSpace(e.exception.Message) }
func (e serverError) Unwrap() error { return e.exception }

func plain(err error) error {
	if exception := new(chgo.Exception); errors.As(err, &exception) {
		return serverError{exception}
	}
	return err
}
