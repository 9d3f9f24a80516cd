package upkeep

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"rallylog/normalize"
)

// Reparsed counts what a reparse found.
type Reparsed struct {
	Events, Changed int
	// Textless have expired or were erased, and Unreadable do not read under the new mapping. Both stay as they are.
	Textless, Unreadable int
}

// reparser reads stored events again, and stages those that come out otherwise.
type reparser struct {
	*job
	Reparsed
	rereader
	// invocation is the events of the one being gathered.
	invocation []normalize.Event
}

// Reparse reads each stored record again under mapping, and replaces the events that differ. A dry run only counts them.
func (k *Keeper) Reparse(ctx context.Context, mapping *normalize.Mapping, dry bool) (Reparsed, error) {
	r := reparser{job: k.newJob(ctx), mapping: mapping, alike: map[normalize.ID]int{}}
	if dry {
		r.packs.Take = func([]byte) error { return nil }
	}
	err := k.readEvents(ctx, selection{chosen: everything, among: "empty(invocation_id)"}, func(e *normalize.Event) error { return r.event(ctx, e) })
	if err == nil {
		lines := selection{chosen: everything, among: "notEmpty(invocation_id)", order: "ORDER BY invocation_id, invoked_ms, place"}
		err = k.readEvents(ctx, lines, func(e *normalize.Event) error { return r.line(ctx, e) })
	}
	if err == nil {
		err = r.endInvocation(ctx)
	}
	if r.Changed = r.changes; err != nil {
		return r.Reparsed, err
	}
	if dry || r.Changed == 0 {
		return r.Reparsed, k.clear(ctx)
	}
	// The ids that were newly read may lead to what is erased. Those marks are stored with the sweep that follows them.
	learnt, reach := k.marks.fresh, k.marks.reach
	k.marks.fresh = nil
	if err := r.commit(ctx, fmt.Sprintf("reparse: %d events", r.Changed)); err != nil {
		return r.Reparsed, err
	}
	k.marks.fresh, k.marks.reach, k.expiredOn = learnt, reach, time.Time{}
	for _, tidy := range []func(context.Context) error{k.sweep, k.Expire, k.shred} {
		if err := tidy(ctx); err != nil {
			return r.Reparsed, err
		}
	}
	return r.Reparsed, nil
}

func (r *reparser) event(ctx context.Context, stored *normalize.Event) error {
	if r.Events++; len(stored.Raw) == 0 {
		r.Textless++
		return nil
	}
	fresh, ok := r.again(stored)
	if !ok {
		r.Unreadable++
		return nil
	}
	return r.compare(ctx, stored, &fresh)
}

func (r *reparser) compare(ctx context.Context, stored, fresh *normalize.Event) error {
	if !r.marks.none() {
		r.marks.study(fresh)
		fresh, _ = r.marks.judge(fresh)
	}
	if fresh != nil && same(stored, fresh) {
		return nil
	}
	return r.replace(ctx, stored, fresh)
}

func same(a, b *normalize.Event) bool {
	return a.ID == b.ID && a.Time == b.Time && a.Kind == b.Kind && a.Level == b.Level && a.Flags == b.Flags &&
		bytes.Equal(a.Trace, b.Trace) && bytes.Equal(a.Thread, b.Thread) && bytes.Equal(a.Agent, b.Agent) &&
		bytes.Equal(a.Message, b.Message) && bytes.Equal(a.Raw, b.Raw) &&
		slices.EqualFunc(a.Attrs, b.Attrs, func(a, b normalize.Attr) bool { return a.Key == b.Key && bytes.Equal(a.Value, b.Value) })
}

func (r *reparser) line(ctx context.Context, e *normalize.Event) error {
	if len(r.invocation) > 0 && (r.invocation[0].Invocation != e.Invocation || r.invocation[0].InvokedAt != e.InvokedAt) {
		if err := r.endInvocation(ctx); err != nil {
			return err
		}
	}
	r.invocation = append(r.invocation, *e)
	return nil
}

// endInvocation reads an invocation as a whole, since its lines share their ids.
func (r *reparser) endInvocation(ctx context.Context) error {
	stored := r.invocation
	r.invocation, r.Events = r.invocation[:0], r.Events+len(stored)
	if slices.ContainsFunc(stored, func(e normalize.Event) bool { return len(e.Raw) == 0 }) {
		r.Textless += len(stored)
		return nil
	}
	var text []byte
	for i, e := range stored {
		// The pretty form has a line or more for each event. In JSON the first holds them all.
		if i == 0 || e.Flags&normalize.Anonymous != 0 {
			text = append(append(text, e.Raw...), '\n')
		}
	}
	read := r.readAnyDate(text, &normalize.Input{Source: normalize.Wrangler, Zone: time.UTC})
	for i := range stored {
		at := slices.IndexFunc(read, func(e normalize.Event) bool { return e.Ordinal == stored[i].Ordinal })
		if at < 0 || (read[at].Kind == "exception") != (stored[i].Kind == "exception") {
			r.Unreadable++
			continue
		}
		fresh := described(stored[i], read[at])
		if err := r.compare(ctx, &stored[i], &fresh); err != nil {
			return err
		}
	}
	return nil
}
