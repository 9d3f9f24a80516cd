package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"rallylog/ingest"
	"rallylog/sinks/bus"
)

// pushSource needs no lease: each delivery goes to one process, whichever that is.
const pushSource = "push"

// turns gives each source to the one process that holds its lease.
type turns struct {
	queue *bus.Bus
	// first is the first of this process's sources that needs a lease.
	first  string
	answer func() []byte
	log    *zap.Logger
}

func newTurns(queue *bus.Bus, set ingest.Set, answer func() []byte, log *zap.Logger) turns {
	t := turns{queue: queue, answer: answer, log: log}
	if i := slices.IndexFunc(set.Collectors, func(c ingest.Collector) bool { return c.Name() != pushSource }); i >= 0 {
		t.first = set.Collectors[i].Name()
	}
	return t
}

// Take implements ingest.Turns.
func (t turns) Take(ctx context.Context, source string, standBy func(), follow func(context.Context, ingest.Checkpoints)) {
	if source == pushSource {
		follow(ctx, t.queue)
		return
	}
	for wait := settlePoll; ctx.Err() == nil; wait = min(2*wait, standbyPoll) {
		lease, err := t.try(ctx, source, standBy)
		if lease != nil {
			if err = t.hold(ctx, lease, source, follow); err == nil {
				return
			}
		}
		if err != nil {
			t.log.Debug("no lease yet", zap.String("collector", source), zap.Error(err))
		}
		_ = sleep(ctx, wait)
	}
}

// try leaves a source to the follower of the first, if that has it too. So the
// sources of one configuration stay in one process, where they give each other hints.
func (t turns) try(ctx context.Context, source string, standBy func()) (*bus.Lease, error) {
	if source != t.first {
		holder, err := t.queue.Holder(ctx, bus.Following(t.first))
		if holder == nil || holder.Silent {
			return nil, err
		}
		report, err := reportOf(holder)
		if err != nil {
			return nil, err
		}
		if !report.Process.isThis() && slices.ContainsFunc(report.Collectors, func(s ingest.Status) bool { return s.Name == source }) {
			standBy()
			return nil, nil
		}
	}
	lease, holder, err := t.queue.TryLease(ctx, bus.Following(source), t.answer)
	if holder != nil {
		standBy()
	}
	return lease, err
}

func (t turns) hold(ctx context.Context, lease *bus.Lease, source string, follow func(context.Context, ingest.Checkpoints)) error {
	defer lease.Release()
	places, err := lease.Places(ctx)
	if err != nil {
		return err
	}
	if places.Rewound {
		t.log.Warn("reading the source again from its start, since the queue that it was read into is gone", zap.String("collector", source))
	}
	turn, end := context.WithCancel(ctx)
	defer end()
	go func() {
		awaitLoss(turn, lease)
		end()
	}()
	follow(turn, places)
	return nil
}

// awaitLoss returns when ctx ends, or when a rival has taken the lease while this process was suspended or cut off.
func awaitLoss(ctx context.Context, lease *bus.Lease) {
	const confirmEvery = 2 * time.Second
	for sleep(ctx, confirmEvery) == nil {
		if errors.Is(lease.Confirm(ctx), bus.ErrLeaseLost) {
			return
		}
	}
}
