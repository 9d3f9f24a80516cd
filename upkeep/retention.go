package upkeep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rallylog/internal/moment"
	"rallylog/sinks/clickhouse"
)

// Retention is how many whole days a store keeps its text, and everything. 0 is for ever.
type Retention struct {
	TextDays uint32 `json:"text_days"`
	AllDays  uint32 `json:"all_days"`
}

const day = 24 * time.Hour

func today() time.Time { return time.Now().UTC().Truncate(day) }

// horizonOf moves once a day, so that each part is rewritten at most that often.
func horizonOf(days uint32) time.Time {
	if horizon := today().AddDate(0, 0, -int(days)); days > 0 && horizon.After(moment.Earliest) {
		return horizon
	}
	return moment.Earliest
}

// Horizons are the times before which text, and everything, expires.
func (r Retention) Horizons() (text, all time.Time) { return r.firstHorizon(), horizonOf(r.AllDays) }

func (r Retention) firstHorizon() time.Time {
	return slices.MaxFunc([]time.Time{horizonOf(r.TextDays), horizonOf(r.AllDays)}, time.Time.Compare)
}

// Retention returns the store's.
func (k *Keeper) Retention() Retention { return k.retention }

// Due counts the events that would lose their text under r, and those that are old enough to go.
func (k *Keeper) Due(ctx context.Context, r Retention) (text, all uint64, err error) {
	textHorizon, horizon := r.Horizons()
	err = k.client.Scan(ctx, statement("due"), clickhouse.Params{"text_horizon": textHorizon, "horizon": horizon}, &text, &all)
	return text, all, err
}

// Retain sets the store's retention, and applies it.
func (k *Keeper) Retain(ctx context.Context, r Retention) error {
	k.retention = r
	if err := k.saveRetention(ctx, time.Unix(0, 0).UTC()); err != nil || r == (Retention{}) {
		return err
	}
	if err := k.Expire(ctx); err != nil {
		return err
	}
	return k.shred(ctx)
}

func (k *Keeper) saveRetention(ctx context.Context, expiredOn time.Time) error {
	k.expiredOn = expiredOn
	return k.client.Exec(ctx, "INSERT INTO upkeep_retention (text_days, all_days, applied_on) SELECT {text:UInt32}, {all:UInt32}, {on:Date}",
		clickhouse.Params{"text": k.retention.TextDays, "all": k.retention.AllDays, "on": expiredOn.Format(time.DateOnly)})
}

// Expire does nothing unless the day has turned, or old records have been loaded, since it last came to its end.
func (k *Keeper) Expire(ctx context.Context) error {
	on := today()
	if k.retention == (Retention{}) || !k.expiredOn.Before(on) {
		return nil
	}
	if err := k.refresher.CatchUp(ctx, k.mayWrite); err != nil {
		return err
	}
	tables, err := k.tables(ctx)
	tables = slices.DeleteFunc(tables, func(t table) bool { return t.Time == "" })
	if err == nil && k.retention.AllDays > 0 {
		err = k.expireAll(ctx, tables)
	}
	if err == nil && k.retention.TextDays > 0 {
		err = k.expireText(ctx, tables)
	}
	if err != nil {
		return fmt.Errorf("apply the retention: %w", err)
	}
	return k.saveRetention(ctx, on)
}

func (k *Keeper) expireAll(ctx context.Context, tables []table) error {
	params := k.newJob(ctx).params()
	params["horizon"], params["round"] = horizonOf(k.retention.AllDays), k.refresher.Round()
	// Coverage goes first, so that no view takes an expired record for a missing one.
	if err := k.run(ctx, statement("clip"), params); err != nil {
		return err
	}
	if err := k.mutate(ctx, table{Name: "stored_spans"}, "DELETE", "since < {horizon:DateTime('UTC')}", params); err != nil {
		return err
	}
	if err := errors.Join(k.refresher.Refresh(ctx, 0, k.mayWrite), k.run(ctx, statement("spared"), params)); err != nil {
		return err
	}
	for _, t := range tables {
		spared := t.inJob("'name', 'row'", "rally_id", "entry_id", "trace_id", "charge_key", "id")
		if err := k.mutate(ctx, t, "DELETE", t.Time+" < {horizon:DateTime('UTC')} AND NOT "+spared, params); err != nil {
			return err
		}
	}
	return k.clear(ctx)
}

// textless says what becomes of each column that holds text, in whichever table has it.
var textless = map[string]string{
	"message": "''", "raw": "''", "prompt": "''", "error": "''",
	"command": "''", "output": "''", "goal": "''", "result": "''", "failed_gate": "''",
	"summary": "'Its text has expired'",
	"gates":   "[]",
	"stops":   "arrayMap(stop -> (stop.1, stop.2, '', stop.4), stops)",
	"attrs":   "mapUpdate(map('" + redactedKey + "', 'expired'), mapFilter((key, _) -> has({figures:Array(String)}, key), CAST(attrs, 'Map(String, String)')))",
}

func (k *Keeper) expireText(ctx context.Context, tables []table) error {
	params := clickhouse.Params{"horizon": horizonOf(k.retention.TextDays), "figures": slices.Concat(figures, []string{redactedKey})}
	for _, t := range tables {
		var updates, differences []string
		for _, column := range t.having(slices.Sorted(maps.Keys(textless))...) {
			updates, differences = append(updates, column+" = "+textless[column]), append(differences, column+" != "+textless[column])
		}
		if len(updates) == 0 {
			continue
		}
		change := "UPDATE " + strings.Join(updates, ", ")
		where := fmt.Sprintf("%s < {horizon:DateTime('UTC')} AND %s", t.Time, anyOf(differences, "%s"))
		if len(t.having("reject_id")) > 0 {
			change, where = "DELETE", t.Time+" < {horizon:DateTime('UTC')}" // A reject is nothing but text.
		}
		if err := k.mutate(ctx, t, change, where, params); err != nil {
			return err
		}
	}
	return nil
}
