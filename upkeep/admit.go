package upkeep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rallylog/internal/moment"
	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

// ClickHouse would store a time outside these, in Unix milliseconds, as another date, or fail to derive from it.
var earliest, latest = moment.Earliest.UnixMilli(), moment.Latest.UnixMilli()

// Load is a clickhouse.Load of only what may be stored.
type Load struct {
	keeper *Keeper
	load   *clickhouse.Load
	err    error
}

// NewLoad starts the load of a round.
func (k *Keeper) NewLoad(ctx context.Context) *Load {
	return &Load{keeper: k, load: k.client.NewLoad(ctx, k.refresher.Round())}
}

// Add takes over p. It returns false if the load has failed, and then Finish tells why.
func (l *Load) Add(ctx context.Context, p *pack.Pack) bool {
	if k := l.keeper; k.marks.studyAll(p) {
		if l.err = l.load.Finish(); l.err == nil {
			l.err = k.sweepFor(ctx, p)
		}
		if l.load = k.client.NewLoad(ctx, k.refresher.Round()); l.err != nil {
			return false
		}
	}
	return l.load.Add(l.keeper.admit(p))
}

// Finish returns once every row is synced to disk.
func (l *Load) Finish() error { return errors.Join(l.err, l.load.Finish()) }

// sweepFor erases the stored events that a pack shows to be erased. That must come before the pack
// is loaded: its anonymous copy of a stored charge would hide the original, and both would count.
func (k *Keeper) sweepFor(ctx context.Context, p *pack.Pack) error {
	for k.marks.studyAll(p) {
		if err := k.sweep(ctx); err != nil {
			return fmt.Errorf("erase what new events led to: %v", err) //nolint:errorlint // It must not pass for a refusal of the pack.
		}
	}
	return nil
}

// studyAll reports whether some marks are not stored yet. Any event may show that one before it is erased.
func (m *marks) studyAll(p *pack.Pack) bool {
	for known := -1; !m.none() && known != len(m.fresh); {
		known = len(m.fresh)
		_ = p.Replay(sink{event: m.study})
	}
	return len(m.fresh) > 0
}

// admit returns what may be stored of a pack that was studied. Unless something
// was erased, or a time is absurd or expired, that is p itself, unread.
func (k *Keeper) admit(p *pack.Pack) *pack.Pack {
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
				reject(rejected(left, fmt.Sprintf("its time, %d ms from 1970, is not between the years %d and %d", left.Time, moment.Earliest.Year(), moment.Latest.Year()-1)))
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
