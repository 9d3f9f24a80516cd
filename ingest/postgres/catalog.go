package postgres

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

const (
	// runsSchema holds Absurd's tasks, in one table t_<queue> for each queue.
	runsSchema = "absurd"
	runsName   = "workflow_runs"
)

// private matches the columns that never leave the database.
var private = regexp.MustCompile(`(?i)system_?prompt|secrets?$|password|credential|api_?keys?$|private_?key|(^|_)token$|^env(_?var(iable)?s)?$`)

const catalogQuery = `
SELECT n.nspname::text, c.relname::text, current_user::text, row_security_active(c.oid),
  ARRAY(SELECT attname::text FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          AND has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, attnum, 'SELECT')
        ORDER BY attnum),
  coalesce((SELECT attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
            WHERE indrelid = c.oid AND indisprimary AND indnkeyatts = 1), 'id')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v') AND NOT c.relispartition
  AND (n.nspname = $1 AND c.relname = ANY($2::text[])
       OR n.nspname = '` + runsSchema + `' AND c.relname LIKE 't\_%' AND '` + runsName + `' = ANY($2::text[]))
ORDER BY 1, 2`

// table is what the role may read of one table.
type table struct {
	schema, name, role string
	// filtered means that row-level security applies, which hides rows without an error.
	filtered bool
	columns  []string
	// key is the column that names a row, or empty.
	key string
}

// describe returns those of the named tables that exist. It is asked at each
// poll, so that new columns, grants and policies take effect at once.
func describe(ctx context.Context, tx pgx.Tx, schema string, names ...string) ([]table, error) {
	rows, _ := tx.Query(ctx, catalogQuery, schema, names)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (t table, err error) {
		err = row.Scan(&t.schema, &t.name, &t.role, &t.filtered, &t.columns, &t.key)
		t.columns = slices.DeleteFunc(t.columns, private.MatchString)
		if !t.has(t.key) {
			t.key = ""
		}
		return t, err
	})
}

// require describes a table that has to exist, with the given column readable.
func require(ctx context.Context, tx pgx.Tx, schema, name, column string) (table, error) {
	found, err := describe(ctx, tx, schema, name)
	switch {
	case err != nil:
		return table{}, err
	case len(found) == 0:
		return table{}, fmt.Errorf("there is no table %s.%s; check the database in DATABASE_URL, and `schema` under [postgres]", schema, name)
	case !found[0].has(column):
		return table{}, found[0].unreadable()
	}
	return found[0], nil
}

func (t table) has(column string) bool { return slices.Contains(t.columns, column) }

func (t table) String() string { return t.schema + "." + t.name }

// rows is a FROM item, r, of the columns that may be copied.
func (t table) rows() string {
	quoted := make([]string, len(t.columns))
	for i, column := range t.columns {
		quoted[i] = quote(column)
	}
	return fmt.Sprintf("(SELECT %s FROM %s) r", strings.Join(quoted, ", "), quote(t.schema, t.name))
}

// limit returns why the role may not see every row, or nil.
func (t table) limit() error {
	switch {
	case len(t.columns) == 0:
		return t.unreadable()
	case t.filtered:
		return fmt.Errorf("row-level security may hide rows of %s from the role %s, so it gives no coverage; run: ALTER ROLE %s BYPASSRLS",
			t, t.role, quote(t.role))
	}
	return nil
}

func (t table) unreadable() error {
	return fmt.Errorf("the role %s cannot read %s; run: GRANT USAGE ON SCHEMA %s TO %[4]s; GRANT SELECT ON %[5]s TO %[4]s",
		t.role, t, quote(t.schema), quote(t.role), quote(t.schema, t.name))
}

func quote(parts ...string) string { return pgx.Identifier(parts).Sanitize() }
