package upkeep

import (
	"context"
	"fmt"
	"time"

	"rallylog/internal/moment"
	"rallylog/normalize"
	"rallylog/sinks/pack"
)

// ClickHouse would store a time outside these, in Unix milliseconds, as another date, or fail to derive from it.
var earliest, latest = moment.Earliest.UnixMilli(), moment.Latest.UnixMilli()

// Admit returns what may be stored of a pack. Unless something was erased, or a time is absurd or expired, that is p, unread.
func (k *Keeper) Admit(p *pack.Pack) *pack.Pack {
	first, last := pack.EventTable.Times(p.Events, "ts")
	since, _ := pack.SpanTable.Times(p.Spans, "since")
	_, until := pack.SpanTable.Times(p.Spans, "until")
	firstReject, _ := pack.RejectTable.Times(p.Rejects, "ts")
	if min(first, firstReject) < k.retention.firstHorizon().UnixMilli() {
		k.expiredOn = time.Time{}
	}
	horizon := horizonOf(k.retention.AllDays).UnixMilli()
	if k.marks.none() && first >= earliest && last < latest && since >= horizon && until <= latest {
		return p
	}

	defer p.Release()
	// A line may show that an event before it is erased.
	_ = p.Replay(sink{event: k.marks.study})
	var admitted pack.Builder
	reject := func(r *normalize.Reject) {
		if k.marks.none() || !k.marks.namedIn(r) {
			admitted.AddReject(r)
		}
	}
	_ = p.Replay(sink{
		event: func(e *normalize.Event) {
			switch left, _ := k.marks.judge(e); {
			case left == nil:
			case left.Time < earliest || left.Time >= latest:
				reject(rejected(left, fmt.Sprintf("its time, %d ms from 1970, is not between the years 1971 and 2100", left.Time)))
			default:
				admitted.AddEvent(left)
			}
		},
		reject: reject,
		span: func(s normalize.Span) {
			if s.Since, s.Until = max(s.Since, horizon), min(s.Until, latest); s.Until >= horizon && !k.marks.coversErased(s) {
				admitted.AddSpan(s)
			}
		},
	})
	return admitted.Done()
}

// Tidy follows a round: it erases and expires what the round, or the date, has made due.
func (k *Keeper) Tidy(ctx context.Context) error {
	if err := k.sweep(ctx); err != nil {
		return fmt.Errorf("erase: %w", err)
	}
	if err := k.expire(ctx); err != nil {
		return fmt.Errorf("expire: %w", err)
	}
	return nil
}
