package forensics

import (
	"context"
	"time"

	"rallylog/sinks/clickhouse"
)

const (
	tailInterval = 200 * time.Millisecond
	// relinkBatches is how long a line may wait for the entry that links it to the thread being followed.
	relinkBatches = 10
	// remembered bounds the memory of what was shown, which keeps a redelivery from showing twice.
	remembered = 200_000
)

// Tail follows events as the views come to show them.
type Tail struct {
	Source, Thread, Trace string
	// Backlog is how many earlier events to start with.
	Backlog uint32
}

// Follow gives show each event, and calls caughtUp after each batch, until ctx ends.
func (in Investigator) Follow(ctx context.Context, t Tail, show func(Event) error, caughtUp func() error) error {
	f := follower{in: in, Tail: t, show: show, seen: map[string]bool{}}
	for started := false; ; started = true {
		if err := f.poll(ctx, started); err != nil {
			return err
		}
		if err := caughtUp(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(tailInterval):
		}
	}
}

type follower struct {
	Tail
	in   Investigator
	show func(Event) error
	// batches has the round at which each of the latest ended.
	batches          []uint64
	seen, seenBefore map[string]bool
}

func (f *follower) poll(ctx context.Context, started bool) (err error) {
	var settled uint64
	if err := f.in.client.Scan(ctx, "SELECT max(settled) FROM rounds", nil, &settled); err != nil || started && settled == f.batches[len(f.batches)-1] {
		return err
	}
	// What a prefix stands for may not have been there at the start.
	if f.Thread, err = f.in.Complete(ctx, "thread", f.Thread); err != nil {
		return err
	}
	if f.Trace, err = f.in.Complete(ctx, "trace", f.Trace); err != nil {
		return err
	}
	query, after := "arrivals", uint64(0)
	switch {
	case !started:
		query = "latest"
	case f.Thread != "":
		after = f.batches[0]
	default:
		after = f.batches[len(f.batches)-1]
	}
	f.batches = append(f.batches[max(0, len(f.batches)-relinkBatches):], settled)
	rows, err := f.in.client.Query(ctx, sql(query), clickhouse.Params{"source": f.Source, "thread": f.Thread, "trace": f.Trace,
		"limit": f.Backlog, "after": after, "settled": settled})
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var event Event
		if err := rows.ScanStruct(&event); err != nil {
			return err
		}
		if f.seen[event.ID] || f.seenBefore[event.ID] {
			continue
		}
		if f.seen[event.ID] = true; len(f.seen) == remembered {
			f.seen, f.seenBefore = map[string]bool{}, f.seen
		}
		if err := f.show(event); err != nil {
			return err
		}
	}
	return rows.Err()
}
