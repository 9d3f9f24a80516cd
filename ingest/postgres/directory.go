package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Directory lists the threads for the stream collector.
type Directory struct {
	database
	schema string
	known  digest
	ids    [buckets][]string
}

// NewDirectory returns a Directory, which connects when it is first asked.
func NewDirectory(cfg Config) *Directory {
	return &Directory{url: cfg.URL, schema: cfg.schema()}
}

// Threads returns the id of every thread that the role can see, and an error as well if it may not see them all.
func (d *Directory) Threads(ctx context.Context) ([]string, error) {
	var limit error
	err := d.snapshot(ctx, func(ctx context.Context, tx pgx.Tx) error {
		t, err := require(ctx, tx, d.schema, "threads", "id")
		if err != nil {
			return err
		}
		t.columns, t.key, limit = []string{"id"}, "id", t.limit()
		diff, err := compare(ctx, tx, t, &d.known)
		if err != nil {
			return err
		}
		for i, differs := range diff.differs {
			if differs {
				d.known[i], d.ids[i] = 0, nil
			}
		}
		for _, row := range diff.rows {
			d.known[row.Bucket] += row.Hash
			d.ids[row.Bucket] = append(d.ids[row.Bucket], strings.Trim(row.Key, `"`))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(d.ids[:]...), limit
}
