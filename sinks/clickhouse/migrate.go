package clickhouse

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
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

// Current reports whether the store has every migration and exactly these views.
func (c *Client) Current(ctx context.Context, views []string) (bool, error) {
	applied, hash, err := c.schema(ctx)
	return applied == len(migrations()) && hash == hashOf(views), err
}

// Migrate applies the migrations that the store lacks, and defines views, in
// order. Only one process may run it at a time.
func (c *Client) Migrate(ctx context.Context, views []string) error {
	if current, err := c.Current(ctx, views); current || err != nil {
		return err
	}
	if err := c.Exec(ctx, createHistory, nil); err != nil {
		return err
	}
	applied, _, err := c.schema(ctx)
	if err != nil {
		return err
	}
	names := migrations()
	for number := applied + 1; number <= len(names); number++ {
		text, err := migrationFiles.ReadFile(names[number-1])
		if err != nil {
			return err
		}
		statements := strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(text), "$DURABLE", durable), ";\n"), ";\n")
		if err := c.apply(ctx, statements, number, 0); err != nil {
			return fmt.Errorf("%s: %w", names[number-1], err)
		}
	}
	if err := c.apply(ctx, views, len(names), hashOf(views)); err != nil {
		return fmt.Errorf("define the views: %w", err)
	}
	return nil
}

func (c *Client) apply(ctx context.Context, statements []string, migration int, viewsHash uint64) error {
	for _, statement := range statements {
		if err := c.Exec(ctx, statement, nil); err != nil {
			return err
		}
	}
	return c.Exec(ctx, "INSERT INTO schema_history (migration, views_hash) SELECT {migration:UInt32}, {hash:UInt64}",
		Params{"migration": migration, "hash": viewsHash})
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

// migrations returns the file names in order. The first is number 1.
func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql")
	return names
}

func hashOf(views []string) uint64 { return xxh3.HashString(strings.Join(views, ";")) }
