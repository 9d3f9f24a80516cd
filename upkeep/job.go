package upkeep

import (
	"context"
	"errors"
	"time"

	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

const (
	// stagedBytes bounds what a job holds in memory.
	stagedBytes = 16 << 20
	// reloadEvents bounds the memory of deriving, as the loader's rounds do.
	reloadEvents = 1_000_000
)

// job is a rewrite being staged. Until it is committed, it has changed nothing.
type job struct {
	*Keeper
	number      uint64
	notes, keys pack.Block
	held        int
	names       map[string]bool
	// packs takes what is to be loaded.
	packs pack.Writer
	// changes counts the events and rejects that are replaced or removed.
	changes int
}

func (k *Keeper) newJob(ctx context.Context) *job {
	j := &job{Keeper: k, number: uint64(time.Now().UnixNano()), names: map[string]bool{}}
	j.packs.Take = func(data []byte) error {
		j.notes.AddNote("pack", data)
		return j.holding(ctx, len(data))
	}
	return j
}

func (j *job) params() clickhouse.Params { return clickhouse.Params{"job": j.number} }

func (j *job) holding(ctx context.Context, more int) error {
	if j.held += more; j.held < stagedBytes {
		return nil
	}
	return j.flush(ctx)
}

func (j *job) flush(ctx context.Context) error {
	notes, keys := j.notes, j.keys
	j.notes, j.keys, j.held = pack.Block{}, pack.Block{}, 0
	return errors.Join(j.client.Insert(ctx, pack.NoteTable, j.number, notes), j.client.Insert(ctx, pack.KeyTable, j.number, keys))
}

// name has the job derive a thread or trace again, and drop what is kept under that id.
func (j *job) name(id []byte) {
	if len(id) > 0 && !j.names[string(id)] {
		j.names[string(id)] = true
		j.notes.AddNote("name", id)
	}
}

// remove takes out a stored event or reject.
func (j *job) remove(ctx context.Context, time int64, id normalize.ID) error {
	const keyBytes = 32
	j.changes++
	j.keys.AddKey(time, id, "changed")
	return j.holding(ctx, keyBytes)
}

// replace puts fresh, unless it is nil, in the place of a stored event.
func (j *job) replace(ctx context.Context, stored, fresh *normalize.Event) error {
	if err := j.remove(ctx, stored.Time, stored.ID); fresh == nil || err != nil {
		return err
	}
	j.name(fresh.Thread)
	j.name(fresh.Trace)
	return j.packs.Event(fresh)
}

func (j *job) events(condition string) selection {
	return selection{among: everything, params: j.params(),
		chosen: "(ts, event_id) IN (SELECT ts, event_id FROM upkeep_events WHERE round = {job:UInt64} GROUP BY ts, event_id HAVING " + condition + ")"}
}

// commit stages all that is derived together with the changes, and carries the job out.
func (j *job) commit(ctx context.Context, what string) error {
	j.marks.takeFresh(&j.notes)
	if err := j.flush(ctx); err != nil {
		return err
	}
	for size, before := uint64(1), uint64(0); size != before; {
		before = size
		if err := j.run(ctx, statement("widen", "$NAMED", statement("named")), j.params()); err != nil {
			return err
		}
		if err := j.client.Scan(ctx, "SELECT count() + 2 FROM upkeep_events WHERE round = {job:UInt64}", j.params(), &size); err != nil {
			return err
		}
	}
	if err := j.readEvents(ctx, j.events("NOT max(kind = 'changed')"), j.packs.Event); err != nil {
		return err
	}
	err := j.readSpans(ctx, "thread_id IN "+staged("'name'"), j.params(), func(s normalize.Span) error {
		if j.marks.coversErased(s) {
			return nil
		}
		return j.packs.Span(s)
	})
	if err := errors.Join(err, j.packs.Flush(), j.flush(ctx), j.mayWrite(ctx)); err != nil {
		return err
	}
	err = j.client.Exec(ctx, "INSERT INTO upkeep_jobs (round, what) SELECT {job:UInt64}, {what:String}", clickhouse.Params{"job": j.number, "what": what})
	if err != nil {
		return err
	}
	return j.finish(ctx, j.number)
}

// finish carries out a committed job. It may be cut short and run again.
func (k *Keeper) finish(ctx context.Context, job uint64) error {
	params := clickhouse.Params{"job": job}
	tables, err := k.tables(ctx)
	if err != nil {
		return err
	}
	for _, t := range tables {
		keys := t.having("thread_id", "trace_id", "charge_key", "id")
		if len(keys) == 0 {
			keys = []string{"agent_id"}
		}
		if err := k.mutate(ctx, t, "DELETE", t.inJob("'name'", keys...), params); err != nil {
			return err
		}
	}
	if err := errors.Join(k.keepMarks(ctx, job), k.reload(ctx, params)); err != nil {
		return err
	}
	if err := k.client.Exec(ctx, "INSERT INTO upkeep_jobs SELECT round, 1, what, at FROM upkeep_jobs WHERE round = {job:UInt64}", params); err != nil {
		return err
	}
	return k.clear(ctx)
}

// reload loads a job's packs, and derives them.
func (k *Keeper) reload(ctx context.Context, params clickhouse.Params) error {
	packs := func(use func(*pack.Pack) error) error {
		var data string
		return k.each(ctx, "SELECT data FROM "+staged("'pack'")+" SETTINGS max_block_size = 4, max_threads = 1", params, func() error {
			p, err := pack.Decode([]byte(data))
			if err != nil {
				return err
			}
			return use(p)
		}, &data)
	}
	load, events := k.client.NewLoad(ctx, k.refresher.Round()), 0
	err := packs(func(p *pack.Pack) error {
		if events += p.Events.Rows; load.Add(p) && events < reloadEvents {
			return nil
		}
		err := load.Finish()
		if err == nil {
			err = k.refresher.Refresh(ctx, events, k.mayWrite)
		}
		load, events = k.client.NewLoad(ctx, k.refresher.Round()), 0
		return err
	})
	if err = errors.Join(err, load.Finish()); clickhouse.Refused(err) {
		err = k.loadApart(ctx, packs)
	}
	if err != nil {
		return err
	}
	return k.refresher.Refresh(ctx, events, k.mayWrite)
}
