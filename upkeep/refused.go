package upkeep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

// rejected is the reject of an event that was read but cannot be stored. Its origin keeps an entry's thread.
func rejected(e *normalize.Event, reason string) *normalize.Reject {
	origin := "queue"
	if len(e.Thread) > 0 {
		origin += "/" + streamPrefix + string(e.Thread)
	}
	return &normalize.Reject{ID: e.ID, Time: time.Now().UnixMilli(), Source: e.Source, Origin: origin, Reason: reason, Raw: e.Raw}
}

// Packs calls use on some packs, and does the same each time.
type Packs func(use func(*pack.Pack) error) error

// doubtAfter is how many rows may be refused, while none is taken, before the fault is held to be the table's.
const doubtAfter = 20

// LoadApart loads packs of which ClickHouse has refused something. Each event
// that it refuses on its own goes to the rejects, and the rest are stored.
func (k *Keeper) LoadApart(ctx context.Context, packs Packs) error {
	return k.loadApart(ctx, func(use func(*pack.Pack) error) error {
		return packs(func(p *pack.Pack) error {
			if err := k.sweepFor(ctx, p); err != nil {
				return err
			}
			return use(k.admit(p))
		})
	})
}

func (k *Keeper) loadApart(ctx context.Context, packs Packs) error {
	s := sieve{Keeper: k}
	// Whole packs go first, so that what they prove of the tables is known.
	var refused []bool
	err := packs(func(p *pack.Pack) error {
		rows := p.Events.Rows
		load := k.client.NewLoad(ctx, k.refresher.Round())
		load.Add(p)
		err := load.Finish()
		if refused = append(refused, clickhouse.Refused(err)); clickhouse.Refused(err) {
			return nil
		}
		s.taken += rows
		return err
	})
	if err != nil {
		return err
	}
	err = packs(func(p *pack.Pack) error {
		again := refused[0]
		if refused = refused[1:]; !again {
			return nil
		}
		_ = p.Replay(sink{reject: s.rest.AddReject, span: s.rest.AddSpan})
		return s.sift(ctx, p, 0, p.Events.Rows)
	})
	if err != nil {
		return err
	}
	load := k.client.NewLoad(ctx, k.refresher.Round())
	load.Add(s.rest.Done())
	return load.Finish()
}

// sieve finds the events that ClickHouse refuses, by halving.
type sieve struct {
	*Keeper
	taken, refused int
	rest           pack.Builder
}

// sift stores or rejects a pack's events from one row up to another.
func (s *sieve) sift(ctx context.Context, p *pack.Pack, from, to int) error {
	var part pack.Builder
	row := 0
	_ = p.Replay(sink{event: func(e *normalize.Event) {
		if row++; from < row && row <= to {
			part.AddEvent(e)
		}
	}})
	err := s.client.Insert(ctx, pack.EventTable, s.refresher.Round(), part.Done().Events)
	switch {
	case err == nil:
		s.taken += to - from
		return nil
	case !clickhouse.Refused(err):
		return err
	case to-from > 1:
		if err := s.sift(ctx, p, from, (from+to)/2); err != nil {
			return err
		}
		return s.sift(ctx, p, (from+to)/2, to)
	case s.taken == 0 && s.refused >= doubtAfter:
		return errors.Join(errors.New("ClickHouse refuses every row, so the fault is in its tables"), err)
	}
	s.refused++
	reason := fmt.Sprintf("ClickHouse refused it: %.500s", normalize.Mask([]byte(err.Error())))
	return part.Replay(sink{event: func(e *normalize.Event) { s.rest.AddReject(rejected(e, reason)) }})
}
