package bus

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Tending is the role of a command that needs the loader's lease for itself.
const Tending Role = "tending"

const tendingPoll = 50 * time.Millisecond

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(tendingPoll):
		return nil
	}
}

// AwaitLease returns once this process has the role. It gives up after patience if the holder says that it is in trouble.
func (b *Bus) AwaitLease(ctx context.Context, role Role, patience time.Duration) (*Lease, error) {
	for started := time.Now(); ; {
		lease, holder, err := b.TryLease(ctx, role, func() []byte { return nil })
		if lease != nil || err != nil {
			return lease, err
		}
		if len(holder.Answer) > 0 && time.Since(started) > patience {
			return nil, fmt.Errorf("in another rallylog process: %s", holder.Answer)
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// GiveWay does nothing unless a command is tending the store. Then it calls finish,
// releases the lease, waits for that command to end, and returns ErrLeaseLost.
func (l *Lease) GiveWay(ctx context.Context, finish func(context.Context) error) error {
	for outcome := error(nil); ; outcome = ErrLeaseLost {
		holder, err := l.bus.Holder(ctx, Tending)
		if outcome != nil && err != nil {
			return outcome
		}
		if err != nil || !holder.live() {
			return errors.Join(err, outcome)
		}
		if outcome == nil {
			if err := finish(ctx); err != nil {
				return err
			}
		}
		l.Release()
		if pause(ctx) != nil {
			return ErrLeaseLost
		}
	}
}

// Again reads once more the packs that were read and not yet acknowledged.
func (r *Reader) Again(ctx context.Context, use func(Delivery) error) error {
	return r.bus.readThrough(ctx, r.last, use)
}

// Queued reads the packs that are queued now, and leaves them there. It is for the holder of the lease.
func (b *Bus) Queued(ctx context.Context, use func(Delivery) error) error {
	backlog, err := b.Backlog(ctx)
	if err != nil || backlog.Packs == 0 {
		return err
	}
	return b.readThrough(ctx, backlog.Last, use)
}

func (b *Bus) readThrough(ctx context.Context, last uint64, use func(Delivery) error) error {
	reader, err := b.NewReader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	for reader.last < last {
		wait, cancel := context.WithTimeout(ctx, requestTimeout)
		delivery, err := reader.Next(ctx, wait)
		if cancel(); err != nil {
			return err
		}
		if err := use(delivery); err != nil {
			return err
		}
	}
	return nil
}
