package pipeline

import (
	"context"
	"errors"
	"sync"
	"time"

	"rallylog/sinks/bus"
	"rallylog/sinks/clickhouse"
)

const settlePoll = 10 * time.Millisecond

// Intake is the way in. While it is open, this process also loads the queue,
// unless another one does.
type Intake struct {
	*bus.Publisher
	// Bus gives the checkpoints and the queue's depth.
	Bus *bus.Bus

	loader  *loader
	ctx     context.Context
	stop    context.CancelCauseFunc
	loading sync.WaitGroup
}

// Intake gives up once a server has failed for as long as patience. With a
// patience of 0 it never does, and queues even while ClickHouse is away.
func (s *Store) Intake(ctx context.Context, patience time.Duration) (*Intake, error) {
	queue, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	if patience > 0 && s.options.ClickHouseURL != "" {
		// A mistyped URL should fail now, and leave nothing queued.
		client, err := clickhouse.OpenWriter(ctx, s.writerConfig())
		if err != nil {
			queue.Close()
			return nil, err
		}
		client.Close()
	}
	return s.newIntake(ctx, queue, patience), nil
}

func (s *Store) newIntake(ctx context.Context, queue *bus.Bus, patience time.Duration) *Intake {
	i := s.queueOnly(ctx, queue, patience)
	i.loading.Go(func() { i.stop(i.loader.run(i.ctx, patience)) })
	return i
}

// queueOnly returns an intake that leaves the loading to others.
func (s *Store) queueOnly(ctx context.Context, queue *bus.Bus, patience time.Duration) *Intake {
	// It outlives ctx, so that what was read before an interrupt can still be loaded.
	ctx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	i := &Intake{Publisher: queue.NewPublisher(ctx, patience), Bus: queue, ctx: ctx, stop: stop,
		loader: &loader{queue: queue, config: s.writerConfig(), log: s.options.Log}}
	go func() { stop(queue.AwaitGone(ctx)) }()
	return i
}

// Settle returns once the views show everything given so far.
func (i *Intake) Settle(ctx context.Context) error {
	last, err := i.Finish(ctx)
	if err != nil {
		return err
	}
	for {
		// While NATS is away the loader fails too, and ends the wait in its time.
		if backlog, err := i.Bus.Backlog(ctx); err == nil && backlog.First > last {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-i.ctx.Done():
			return context.Cause(i.ctx)
		case <-time.After(settlePoll):
		}
	}
}

// Context ends, with the cause, when the intake has given up or is closed.
func (i *Intake) Context() context.Context { return i.ctx }

// Trouble returns why loading fails right now, here or in the process that does it, or "".
func (i *Intake) Trouble() string { return i.loader.trouble() }

// Close stops at once. What is queued stays queued.
func (i *Intake) Close() {
	i.stop(errors.New("the intake is closed"))
	i.loading.Wait()
	i.Bus.Close()
}
