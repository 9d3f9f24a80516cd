package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

// Subjects are the whole ids of what is to be erased.
type Subjects struct{ Threads, Agents, Houses []string }

func (s Subjects) each(use func(kind markKind, id []byte)) {
	for kind, ids := range map[markKind][]string{erasedThread: s.Threads, erasedAgent: s.Agents, erasedHouse: s.Houses} {
		for _, id := range ids {
			id = strings.TrimPrefix(strings.TrimSpace(id), streamPrefix)
			use(kind, []byte(id))
			for _, lower := range uuidsIn([]byte(id)) {
				if len(lower) == len(id) && string(lower) != id {
					use(kind, lower)
				}
			}
		}
	}
}

// Outcome is how many records of one source have one fate.
type Outcome struct {
	Fate    Fate
	Source  string
	Records int
}

// Survey returns what Erase would do, and changes nothing. The keeper is of no use afterwards.
func (k *Keeper) Survey(ctx context.Context, subjects Subjects) ([]Outcome, error) {
	j := k.erasure(ctx, subjects)
	j.packs.Take = func([]byte) error { return nil }
	outcomes, err := j.hunt(ctx, true)
	return outcomes, errors.Join(err, k.clear(ctx))
}

// Erase takes subjects out of every table and off ClickHouse's disk, and keeps them from being stored again.
func (k *Keeper) Erase(ctx context.Context, subjects Subjects) ([]Outcome, error) {
	j := k.erasure(ctx, subjects)
	outcomes, err := j.hunt(ctx, true)
	if err == nil {
		err = j.commit(ctx, fmt.Sprintf("erase: %d threads, %d agents, %d houses; %d records", len(subjects.Threads), len(subjects.Agents), len(subjects.Houses), j.changes))
	}
	if err == nil {
		err = k.confirm(ctx, subjects)
	}
	if err != nil {
		return nil, err
	}
	return outcomes, k.shred(ctx)
}

func (k *Keeper) erasure(ctx context.Context, subjects Subjects) *job {
	j := k.newJob(ctx)
	k.marks.reach.include(earliest, latest)
	subjects.each(func(kind markKind, id []byte) {
		k.marks.learn(kind, id, earliest)
		j.notes.AddNote("lead", id) // Also if it was erased before.
		j.name(id)
	})
	return j
}

// confirm looks for subjects once more, and also by their ids in every table.
func (k *Keeper) confirm(ctx context.Context, subjects Subjects) error {
	left, err := k.Survey(ctx, subjects)
	if err != nil {
		return err
	}
	tables, err := k.tables(ctx)
	if err != nil {
		return err
	}
	params := clickhouse.Params{"threads": subjects.Threads, "agents": subjects.Agents, "houses": subjects.Houses}
	for _, t := range tables {
		var rows uint64
		where := anyOf(t.having("thread_id"), "has({threads:Array(String)}, %s)") + " OR " +
			anyOf(t.having("agent_id", "author_id"), "has({agents:Array(String)}, %s)") + " OR " + anyOf(t.having("house_id"), "has({houses:Array(String)}, %s)")
		if err := k.client.Scan(ctx, "SELECT count() FROM "+t.Name+" WHERE "+where, params, &rows); err != nil {
			return err
		}
		if rows > 0 {
			left = append(left, Outcome{Removed, t.Name, int(rows)})
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("the erasure is not complete: %d rows are left in %s; erase again", left[0].Records, left[0].Source)
	}
	return nil
}

// hunt follows the leads through the stored events until they show no more, and stages what the
// marks do to those. inText also looks for ids within every record, which reads the whole store.
func (j *job) hunt(ctx context.Context, inText bool) ([]Outcome, error) {
	suspects := j.events(everything)
	for deep := false; ; {
		leads := j.marks.leads
		j.marks.leads = pack.Block{}
		params := clickhouse.Params{"job": j.number, "since": j.marks.reach.since, "until": j.marks.reach.until, "in_text": deep}
		if err := errors.Join(j.flush(ctx), j.client.Insert(ctx, pack.NoteTable, j.number, leads)); err != nil {
			return nil, err
		}
		if err := j.run(ctx, statement("suspects"), params); err != nil {
			return nil, err
		}
		if err := j.readEvents(ctx, suspects, func(e *normalize.Event) error { j.marks.study(e); return nil }); err != nil {
			return nil, err
		}
		exhausted := j.marks.leads.Rows == 0
		if exhausted && deep == inText {
			break
		}
		deep = exhausted
	}

	counts := map[Outcome]int{}
	err := j.readEvents(ctx, suspects, func(e *normalize.Event) error {
		left, fate := j.marks.judge(e)
		if fate == kept {
			return nil
		}
		counts[Outcome{Fate: fate, Source: string(e.Source)}]++
		return j.replace(ctx, e, left)
	})
	if err == nil {
		err = j.readRejects(ctx, func(r *normalize.Reject) error {
			if !j.marks.namedIn(r) {
				return nil
			}
			counts[Outcome{Fate: Removed, Source: "rejects"}]++
			return j.remove(ctx, r.Time, r.ID)
		})
	}
	outcomes := slices.SortedFunc(maps.Keys(counts), func(a, b Outcome) int { return cmp.Or(cmp.Compare(b.Fate, a.Fate), cmp.Compare(a.Source, b.Source)) })
	for i := range outcomes {
		outcomes[i].Records = counts[outcomes[i]]
	}
	return outcomes, err
}

// sweep erases what is stored under the ids that new events have shown to be erased.
func (k *Keeper) sweep(ctx context.Context) error {
	if len(k.marks.fresh) == 0 {
		return nil
	}
	if err := k.refresher.CatchUp(ctx, k.mayWrite); err != nil {
		return err
	}
	j := k.newJob(ctx)
	if _, err := j.hunt(ctx, false); err != nil {
		return err
	}
	if j.changes == 0 {
		return j.onlyMark(ctx)
	}
	if err := j.commit(ctx, fmt.Sprintf("erase: %d records that later ones led to", j.changes)); err != nil {
		return err
	}
	return k.shred(ctx)
}

// onlyMark stores the fresh marks, and ends the job.
func (j *job) onlyMark(ctx context.Context) error {
	j.marks.takeFresh(&j.notes)
	if err := j.flush(ctx); err != nil {
		return err
	}
	if err := j.keepMarks(ctx, j.number); err != nil {
		return err
	}
	return j.clear(ctx)
}
