package pipeline

import (
	"context"

	"rallylog/derive"
	"rallylog/queries"
	"rallylog/sinks/bus"
	"rallylog/sinks/clickhouse"
	"rallylog/upkeep"
)

// Tend runs work under the loader's lease, which whoever is loading gives up
// between two rounds. Collectors go on, and what they send waits in the queue.
func (s *Store) Tend(ctx context.Context, work func(*upkeep.Keeper, *Intake) error) error {
	queue, err := s.connect(ctx)
	if err != nil {
		return err
	}
	intake := s.queueOnly(ctx, queue, Patience)
	defer intake.Close()
	client, err := clickhouse.OpenWriter(ctx, s.writerConfig())
	if err != nil {
		return err
	}
	defer client.Close()
	claim, err := queue.AwaitLease(ctx, bus.Tending, Patience)
	if err != nil {
		return err
	}
	defer claim.Release()
	lease, err := queue.AwaitLease(ctx, bus.Loading, Patience)
	if err != nil {
		return err
	}
	defer lease.Release()
	// If this process dies, a queued pack has the next command load, and so finish the job. A full queue has one.
	if backlog, err := queue.Backlog(ctx); err != nil || backlog.Packs == 0 {
		if _, err := intake.Finish(ctx); err != nil {
			return err
		}
	}
	if err := client.Migrate(ctx, queries.Views()); err != nil {
		return err
	}
	refresher, err := derive.Resume(ctx, client, s.options.Log)
	if err != nil {
		return err
	}
	defer refresher.Close()
	keeper, err := upkeep.Open(ctx, client, refresher, lease.Confirm)
	if err != nil {
		return err
	}
	return work(keeper, intake)
}

// Settle returns once the views show all that is queued.
func (s *Store) Settle(ctx context.Context) error {
	return s.feed(ctx, func(*Intake) error { return nil })
}

func (s *Store) feed(ctx context.Context, write func(*Intake) error) error {
	intake, err := s.Intake(ctx, Patience)
	if err != nil {
		return err
	}
	defer intake.Close()
	if err := write(intake); err != nil {
		return err
	}
	return intake.Settle(ctx)
}

// Erase takes subjects out of the tables, the queue and the embedded services' files.
func (s *Store) Erase(ctx context.Context, subjects upkeep.Subjects) (outcomes []upkeep.Outcome, err error) {
	err = s.Tend(ctx, func(keeper *upkeep.Keeper, _ *Intake) (err error) {
		outcomes, err = keeper.Erase(ctx, subjects)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The loader leaves out of the queued packs what is erased, and then the packs go.
	err = s.feed(ctx, func(intake *Intake) error { return intake.Bus.Shred(ctx, intake.Settle) })
	if err == nil && s.dir != nil {
		err = s.dir.ClearLogs()
	}
	return outcomes, err
}
