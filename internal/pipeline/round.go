package pipeline

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"go.uber.org/zap"

	"rallylog/derive"
	"rallylog/normalize"
	"rallylog/sinks/bus"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
	"rallylog/upkeep"
)

const (
	// roundEvents and roundBytes bound the memory of deriving, and keep a round within the queue's size.
	roundEvents = 1 << 20
	roundBytes  = 512 << 20
	// roundLinger is how long a round waits for a pack that was promised, and
	// how long it goes on once it holds one that someone is waiting to see.
	roundLinger = time.Second
	// roundSpacing keeps a trickle of events from making a flood of small parts.
	roundSpacing = 400 * time.Millisecond
	// trailPoll is how often a loader looks for packs while it waits for the trailing lanes.
	trailPoll = 10 * time.Millisecond
)

// rounds moves packs from the queue to the views. Packs are acknowledged
// only once their round is settled, so a crash at any point repeats it.
type rounds struct {
	client    *clickhouse.Client
	refresher *derive.Refresher
	reader    *bus.Reader
	lease     *bus.Lease
	log       *zap.Logger
	work      *workMeter
	started   time.Time
	keeper    *upkeep.Keeper
	// healthy is called whenever packs have gone all the way.
	healthy func()
	// unsettled are the rounds whose packs are loaded and still queued, oldest first.
	unsettled []loaded
}

type loaded struct {
	round   uint64
	receipt bus.Receipt
}

// workMeter adds up the rounds that were completed.
type workMeter struct{ rounds, events, nanoseconds atomic.Int64 }

func (r *rounds) next(ctx context.Context) error {
	if err := r.settleWhileIdle(ctx); err != nil {
		return err
	}
	if err := sleep(ctx, roundSpacing-time.Since(r.started)); err != nil {
		return err
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	first, err := r.reader.First(ctx)
	if errors.Is(err, bus.ErrNoPack) {
		if err := r.settle(ctx); err != nil {
			return err
		}
		err = cmp.Or(r.keeper.Expire(ctx), err)
	}
	if err != nil {
		return err
	}
	r.started = time.Now()
	if err := r.lease.Confirm(ctx); err != nil {
		return err
	}
	load := r.keeper.NewLoad(ctx)
	events, err := r.fill(ctx, load, first)
	loadErr := load.Finish()
	if err == nil && clickhouse.Refused(loadErr) {
		loadErr = r.keeper.LoadApart(ctx, unpacked(ctx, r.reader.Again))
	}
	if err := errors.Join(err, loadErr); err != nil {
		return err
	}
	r.log.Debug("loaded", zap.Int("events", events), zap.Duration("took", time.Since(r.started)))
	r.unsettled = append(r.unsettled, loaded{r.refresher.Round(), r.reader.Receipt()})
	refresh := r.refresher.Refresh
	if events < derive.SmallRound {
		refresh = r.refresher.Hurry
	}
	if err := refresh(ctx, events, r.lease.Confirm); err != nil {
		return err
	}
	if err := r.keeper.Expire(ctx); err != nil {
		return err
	}
	r.work.rounds.Add(1)
	r.work.events.Add(int64(events))
	r.work.nanoseconds.Add(int64(time.Since(r.started)))
	return r.acknowledge(ctx)
}

// settleWhileIdle returns once all that was loaded is settled, or more has come.
func (r *rounds) settleWhileIdle(ctx context.Context) error {
	for r.refresher.Behind() {
		more, err := r.reader.Behind(ctx)
		if more || err != nil {
			return err
		}
		if r.refresher.Trailing() {
			err = sleep(ctx, trailPoll)
		} else if err = r.refresher.Continue(ctx, r.lease.Confirm); err == nil {
			err = r.acknowledge(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle finishes all that was loaded, whatever else is queued.
func (r *rounds) settle(ctx context.Context) error {
	if err := r.refresher.CatchUp(ctx, r.lease.Confirm); err != nil {
		return err
	}
	return r.acknowledge(ctx)
}

// acknowledge takes the packs of the settled rounds out of the queue.
func (r *rounds) acknowledge(ctx context.Context) error {
	var receipts []bus.Receipt
	for ; len(r.unsettled) > 0 && r.unsettled[0].round <= r.refresher.Settled(); r.unsettled = r.unsettled[1:] {
		receipts = append(receipts, r.unsettled[0].receipt)
	}
	if receipts == nil {
		return nil
	}
	if err := r.reader.Acknowledge(ctx, receipts...); err != nil {
		return err
	}
	r.healthy()
	return nil
}

// prepare gives way to a command that wants to tend the store, and finishes what one has left undone.
func (r *rounds) prepare(ctx context.Context) (err error) {
	if err = r.lease.GiveWay(ctx, r.settle); err == nil && r.keeper == nil {
		r.keeper, err = upkeep.Open(ctx, r.client, r.refresher, r.lease.Confirm)
	}
	return err
}

// fill adds packs to the load until the round has enough.
func (r *rounds) fill(ctx context.Context, load *upkeep.Load, delivery bus.Delivery) (events int, err error) {
	var size int
	var awaitedSince time.Time
	for {
		p, err := unpack(delivery)
		if err != nil {
			return events, err
		}
		events, size = events+p.Events.Rows, size+len(delivery.Data)
		if !delivery.More && awaitedSince.IsZero() {
			awaitedSince = time.Now()
		}
		drained := !delivery.More && delivery.Last
		overdue := !awaitedSince.IsZero() && time.Since(awaitedSince) > roundLinger
		if !load.Add(ctx, p) || drained || overdue || events >= roundEvents || size >= roundBytes {
			return events, nil
		}
		wait, cancel := context.WithTimeout(ctx, roundLinger)
		delivery, err = r.reader.Next(ctx, wait)
		cancel()
		if errors.Is(err, bus.ErrNoPack) {
			return events, nil
		}
		if err != nil {
			return events, err
		}
	}
}

// unpack turns a message that is no pack into a reject, so that it neither blocks the queue nor vanishes.
func unpack(delivery bus.Delivery) (*pack.Pack, error) {
	p, err := pack.Decode(delivery.Data)
	if err == nil || errors.Is(err, pack.ErrNewer) {
		return p, err
	}
	var builder pack.Builder
	builder.AddReject(&normalize.Reject{
		ID: xxh3.Hash128(delivery.Data).Bytes(), Time: time.Now().UnixMilli(),
		Origin: fmt.Sprintf("queue:%d", delivery.Sequence), Reason: "a damaged pack, kept in base64: " + err.Error(),
		Raw: base64.StdEncoding.AppendEncode(nil, normalize.Mask(delivery.Data)),
	})
	return &builder.Pack, nil
}

// unpacked returns the packs that read gives out.
func unpacked(ctx context.Context, read func(context.Context, func(bus.Delivery) error) error) upkeep.Packs {
	return func(use func(*pack.Pack) error) error {
		return read(ctx, func(delivery bus.Delivery) error {
			p, err := unpack(delivery)
			if err != nil {
				return err
			}
			return use(p)
		})
	}
}
