package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// buckets is how many parts a table is compared in. Only the parts that differ
// are fetched, so watching a large table that is quiet costs a few kilobytes a poll.
const buckets = 256

// rowMark places and fingerprints a row. The database computes both.
type rowMark struct {
	Bucket uint8 `msgpack:"b"`
	Hash   int64 `msgpack:"h"`
}

// digest is the sum of the hashes in each bucket.
type digest [buckets]int64

// difference is the current content of the buckets that differ from a digest.
type difference struct {
	differs [buckets]bool
	rows    []keyedRow
}

type keyedRow struct {
	// Key is the JSON of the row's key or, if the table has none, a hash of the row.
	Key string
	rowMark
	JSON []byte
}

// compare finds where a table differs from what is known of it.
func compare(ctx context.Context, tx pgx.Tx, t table, known *digest) (difference, error) {
	key := `md5(r.*::text)`
	if t.key != "" {
		key = `coalesce(to_jsonb(r.` + quote(t.key) + `)::text, 'null')`
	}
	bucket := fmt.Sprintf(`(hashtext(%s) & %d)`, key, buckets-1)
	// 40 bits, and never zero, so that a sum neither overflows nor misses a row.
	const hash = `((hashtextextended(r.*::text, 0) & 1099511627775) + 1)`

	var d difference
	var current digest
	var i, sum int64
	rows, _ := tx.Query(ctx, `SELECT `+bucket+`, sum(`+hash+`)::bigint FROM `+t.rows()+` GROUP BY 1`)
	if _, err := pgx.ForEachRow(rows, []any{&i, &sum}, func() error { current[i] = sum; return nil }); err != nil {
		return d, err
	}
	var wanted []int64
	for i := range current {
		if d.differs[i] = current[i] != known[i]; d.differs[i] {
			wanted = append(wanted, int64(i))
		}
	}
	if len(wanted) == 0 {
		return d, nil
	}
	rows, _ = tx.Query(ctx, `SELECT `+key+`, `+bucket+`, `+hash+`, to_jsonb(r.*)::text FROM `+t.rows()+
		` WHERE `+bucket+` = ANY($1::bigint[])`, wanted)
	var err error
	d.rows, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (r keyedRow, err error) {
		err = row.Scan(&r.Key, &r.Bucket, &r.Hash, &r.JSON)
		return r, err
	})
	return d, err
}
