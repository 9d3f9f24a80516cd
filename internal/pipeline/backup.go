package pipeline

import (
	"context"
	"errors"
	"io"

	"rallylog/sinks/bus"
	"rallylog/sinks/pack"
	"rallylog/upkeep"
)

// Backup writes the store as it is at one moment, with what is queued and the user's own files.
func (s *Store) Backup(ctx context.Context, to io.Writer, library string) (manifest upkeep.Manifest, err error) {
	err = s.Tend(ctx, func(keeper *upkeep.Keeper, intake *Intake) error {
		// All that a checkpoint vouches for was queued before it, so they are read first.
		checkpoints, err := intake.Bus.Checkpoints(ctx)
		if err != nil {
			return err
		}
		delete(checkpoints, restoringKey)
		manifest, err = keeper.Backup(ctx, to, upkeep.Extras{Checkpoints: checkpoints, Queued: unpacked(ctx, intake.Bus.Queued), OwnFolder: library})
		return err
	})
	return manifest, err
}

// restoringKey is the checkpoint that names the backup of an unfinished restore.
const restoringKey = "restoring"

// Restore loads a backup into a store that is empty, or holds a part of that same backup.
func (s *Store) Restore(ctx context.Context, backup *upkeep.Backup) error {
	err := s.Tend(ctx, func(keeper *upkeep.Keeper, intake *Intake) error {
		if runs, err := intake.Bus.Members(ctx); err != nil {
			return err
		} else if len(runs) > 0 {
			return errCollecting
		}
		unfinished, err := intake.Bus.Load(ctx, restoringKey)
		if err != nil {
			return err
		}
		if string(unfinished) != backup.Sum {
			if err := requireEmpty(ctx, keeper, intake.Bus); err != nil {
				return err
			}
		}
		if err := intake.Bus.Save(ctx, restoringKey, []byte(backup.Sum)); err != nil {
			return err
		}
		return keeper.Adopt(ctx, backup.Manifest)
	})
	if err != nil {
		return err
	}
	return s.feed(ctx, func(intake *Intake) error {
		if err := backup.Replay(ctx, intake); err != nil {
			return err
		}
		if err := intake.Settle(ctx); err != nil {
			return err
		}
		for key, value := range backup.Checkpoints {
			if err := intake.Bus.Save(ctx, key, value); err != nil {
				return err
			}
		}
		return intake.Bus.Save(ctx, restoringKey, nil)
	})
}

var (
	errCollecting = errors.New("`rallylog run` is collecting into this store: stop it, restore, and start it again")
	errNotEmpty   = errors.New("this store has data already: restore into a new one, named with --data or --clickhouse")
)

func requireEmpty(ctx context.Context, keeper *upkeep.Keeper, queue *bus.Bus) error {
	if empty, err := keeper.Empty(ctx); err != nil {
		return err
	} else if !empty {
		return errNotEmpty
	}
	return unpacked(ctx, queue.Queued)(func(p *pack.Pack) error {
		if p.Events.Rows+p.Rejects.Rows > 0 {
			return errNotEmpty
		}
		return nil
	})
}
