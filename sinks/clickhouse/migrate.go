package clickhouse

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// A migration may be cut short and run again, so each statement must be safe to repeat.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// durable replaces $DURABLE in a migration. A merge removes its sources, so it
// must be synced too. Small blocks take a fifth off the memory of a load.
const durable = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, max_compress_block_size = 131072"

const createHistory = `CREATE TABLE IF NOT EXISTS schema_history (
    applied_at DateTime64(6, 'UTC') DEFAULT now64(6), migration UInt32, views_hash UInt64
) ENGINE = MergeTree ORDER BY applied_at SETTINGS ` + durable

// Distributed tables would take the place of that store's.
const refuseOtherStores = `SELECT throwIf(count() > 0, 'a server of the cluster has a store of its own in this database: name another database in the URL')
FROM clusterAllReplicas('%s', system.tables) WHERE database = %s AND name = 'schema_history' AND engine != 'Distributed'`

const recordHistory = "INSERT INTO schema_history (migration, views_hash) SELECT %d, %d"

// Current reports whether the store has every migration and exactly these views.
func (c *Client) Current(ctx context.Context, views []string) (bool, error) {
	applied, hash, err := c.schema(ctx)
	return applied == len(migrations()) && hash == hashOf(views), err
}

// Migrate applies the migrations that the store lacks, and defines views, in
// order. Only one process may run it at a time.
func (c *Client) Migrate(ctx context.Context, views []string) error {
	applied, hash, err := c.schema(ctx)
	if err != nil {
		return err
	}
	statements, err := c.layout.pending(c.options.Auth.Database, applied, hash, views)
	if applied == 0 && c.layout.replicated {
		statements = slices.Insert(statements, 0, c.layout.createDatabase(c.options.Auth.Database))
	}
	if err == nil {
		err = c.run(ctx, statements, nil)
	}
	if err != nil {
		return fmt.Errorf("create or upgrade the tables: %w", adviseMigrate(err))
	}
	return nil
}

// ErrMayNotMigrate means that the store needs DDL which this user may not run.
var ErrMayNotMigrate = errors.New("run `rallylog migrate` as a ClickHouse user who may, or give that user what `rallylog migrate --print` prints")

func adviseMigrate(err error) error {
	if slices.Contains([]int32{codeAccessDenied, codeNoDDL, codeReadOnly}, errorCode(err)) {
		return fmt.Errorf("%w\n%w", err, ErrMayNotMigrate)
	}
	return err
}

// Script returns what Migrate would do, for clickhouse-client, or "". It changes nothing.
func Script(ctx context.Context, config Config, views []string) (string, error) {
	to, err := config.target()
	if err != nil {
		return "", err
	}
	var applied int
	var hash uint64
	var script strings.Builder
	client, err := to.firstHost(ctx, target.open)
	fresh := errorCode(err) == codeUnknownDatabase
	if fresh {
		client, err = to.withoutDatabase().firstHost(ctx, target.open)
	}
	if err != nil {
		return "", err
	}
	defer client.Close()
	l, err := client.findLayout(ctx)
	if err == nil && !fresh {
		applied, hash, err = client.schema(ctx)
	}
	if err != nil {
		return "", err
	}
	statements, err := l.pending(to.Auth.Database, applied, hash, views)
	if err != nil || len(statements) == 0 {
		return "", err
	}
	preamble := []statement{{head: "USE " + identifier(to.Auth.Database)}, {head: "SET " + assignments(l.writerSettings())}}
	if applied == 0 {
		preamble = slices.Insert(preamble, 0, l.createDatabase(to.Auth.Database))
	}
	for _, s := range append(preamble, statements...) {
		script.WriteString(s.onCluster(l.cluster) + ";\n\n")
	}
	return script.String(), nil
}

func (l layout) createDatabase(name string) statement {
	return statement{head: "CREATE DATABASE IF NOT EXISTS " + identifier(name), everywhere: l.cluster != ""}
}

// pending returns the statements that bring a store up to date. A row of history follows each migration.
func (l layout) pending(database string, applied int, viewsHash uint64, views []string) ([]statement, error) {
	latest := len(migrations())
	if applied == latest && viewsHash == hashOf(views) {
		return nil, nil
	}
	s, err := l.spreaderAfter(database, applied)
	if err != nil {
		return nil, err
	}
	var texts []string
	if applied == 0 && l.cluster != "" {
		texts = append(texts, fmt.Sprintf(refuseOtherStores, l.cluster, literal(database)))
	}
	if applied == 0 {
		texts = append(texts, createHistory+l.comment())
	}
	for number := applied + 1; number <= latest; number++ {
		texts = append(append(texts, migration(number)...), fmt.Sprintf(recordHistory, number, 0))
	}
	return s.spread(append(append(texts, views...), fmt.Sprintf(recordHistory, latest, hashOf(views)))...)
}

// spreaderAfter returns a spreader that knows the tables which that many migrations make.
func (l layout) spreaderAfter(database string, applied int) (*spreader, error) {
	s := &spreader{layout: l, database: database, shardedBy: map[string]string{}}
	for number := 1; number <= applied && l.cluster != ""; number++ {
		if _, err := s.spread(migration(number)...); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// migration returns the statements of one. The first is number 1.
func migration(number int) []string {
	text, _ := migrationFiles.ReadFile(migrations()[number-1])
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(text), "$DURABLE", durable), ";\n"), ";\n")
}

// NewerError means that a later release has migrated the store.
type NewerError struct{ Migration int }

func (e NewerError) Error() string {
	return fmt.Sprintf("a newer rallylog has migrated this store to version %d, and this one knows %d: upgrade it", e.Migration, len(migrations()))
}

func (c *Client) schema(ctx context.Context) (applied int, viewsHash uint64, err error) {
	var migration uint32
	err = c.Scan(ctx, "SELECT max(migration), argMax(views_hash, applied_at) FROM schema_history", nil, &migration, &viewsHash)
	if errorCode(err) == codeUnknownTable {
		return 0, 0, nil
	}
	if int(migration) > len(migrations()) {
		err = NewerError{int(migration)}
	}
	return int(migration), viewsHash, err
}

// migrations returns the file names in order.
func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql")
	return names
}

func hashOf(views []string) uint64 { return xxh3.HashString(strings.Join(views, ";")) }
