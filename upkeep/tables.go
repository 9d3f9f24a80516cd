package upkeep

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"rallylog/sinks/clickhouse"
)

// table is a stored or derived table, as ClickHouse describes it.
type table struct {
	Name    string   `ch:"name"`
	Sharded bool     `ch:"sharded"`
	Columns []string `ch:"columns"`
	// Time is the column that dates a row, if there is one.
	Time string `ch:"time"`
}

func (k *Keeper) tables(ctx context.Context) (tables []table, err error) {
	err = k.client.Select(ctx, &tables, statement("tables"), nil)
	return tables, err
}

// having returns those of columns that the table has.
func (t table) having(columns ...string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return !slices.Contains(t.Columns, column) })
}

// anyOf puts each column into a condition in turn, and joins the results.
func anyOf(columns []string, condition string) string {
	conditions := []string{"false"}
	for _, column := range columns {
		conditions = append(conditions, fmt.Sprintf(condition, column))
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

func staged(kinds string) string {
	return "(SELECT data FROM upkeep_staged WHERE round = {job:UInt64} AND kind IN (" + kinds + "))"
}

// inJob is the condition that a row belongs to one of a job's events or, if
// it is of no single event, that one of these columns holds a staged name.
func (t table) inJob(kinds string, nameColumns ...string) string {
	if ids := t.having("event_id", "reject_id"); len(ids) > 0 {
		return anyOf(ids, "%s IN (SELECT event_id FROM upkeep_events WHERE round = {job:UInt64})")
	}
	return anyOf(t.having(nameColumns...), "%s IN "+staged(kinds))
}

// mutate deletes or updates the rows for which where holds, and returns when that is done.
func (k *Keeper) mutate(ctx context.Context, t table, change, where string, params clickhouse.Params) error {
	var found bool
	err := k.client.Scan(ctx, "SELECT toBool(count()) FROM (SELECT 1 FROM "+t.Name+" WHERE "+where+" LIMIT 1)", params, &found)
	if err == nil && found {
		err = k.change(ctx, fmt.Sprintf("ALTER TABLE %s %s WHERE %s SETTINGS mutations_sync = 2, allow_nondeterministic_mutations = 1", t.Name, change, where), params)
	}
	if err != nil {
		return fmt.Errorf("change %s: %w", t.Name, err)
	}
	return nil
}

func (k *Keeper) change(ctx context.Context, text string, params clickhouse.Params) error {
	if err := k.mayWrite(ctx); err != nil {
		return err
	}
	return k.client.Change(ctx, text, params)
}

// clear empties the tables in which jobs are staged, once no mutation reads them.
func (k *Keeper) clear(ctx context.Context) error {
	const running = "SELECT count() FROM system.mutations WHERE database = currentDatabase() AND NOT is_done AND position(command, 'upkeep_') > 0"
	err := k.await(ctx, running, nil, func() error { return nil })
	for _, name := range stagingTables {
		if err == nil {
			err = k.change(ctx, "TRUNCATE TABLE "+name+" SYNC", nil)
		}
	}
	return err
}

var stagingTables = []string{"upkeep_staged", "upkeep_events"}

// shredTimeout is how long a query may hold on to an old part before shred gives up.
const shredTimeout = 2 * time.Minute

// shred has ClickHouse remove the files of the parts that were replaced, which it would keep for 8 minutes.
func (k *Keeper) shred(ctx context.Context) error {
	const old = "FROM system.parts WHERE database = currentDatabase() AND NOT active AND rows > 0"
	var names, parts []string
	err := k.client.Scan(ctx, "SELECT groupUniqArray(replaceRegexpOne(table, '_local$', '')), groupArray(table || name) "+old, nil, &names, &parts)
	if err != nil {
		return err
	}
	tables, err := k.tables(ctx)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if t.Sharded && !slices.Contains(names, t.Name) {
			names = append(names, t.Name) // This server does not know the parts of the others.
		}
	}
	alter := func(change string) error {
		for _, name := range names {
			if err := k.change(ctx, "ALTER TABLE "+name+" "+change, nil); err != nil {
				return err
			}
		}
		return nil
	}
	// Dropping a partition, even one that is not there, is the one statement that removes old parts at once.
	nudge := func() error { return alter("DROP PARTITION ID '0'") }
	if err := alter("MODIFY SETTING old_parts_lifetime = 0"); err != nil {
		return err
	}
	if err := nudge(); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeoutCause(ctx, shredTimeout, errHeld)
	defer cancel()
	if err := k.await(waiting, "SELECT count() "+old+" AND has({parts:Array(String)}, table || name)", clickhouse.Params{"parts": parts}, nudge); err != nil {
		return err
	}
	return alter("RESET SETTING old_parts_lifetime")
}

var errHeld = fmt.Errorf("a query has held on to the old files for %s: end it, and erase again", shredTimeout)
