package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"rallylog/internal/output"
	"rallylog/internal/pipeline"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the whole store to one file",
		Long: `Write every record, the queue, the checkpoints, the erasures, the retention and your
library to a new file that only you can read. It has no credentials or configuration.

It works beside a run, whose collectors go on while loading waits.`,
		Example: "  rallylog backup rallylog-$(date +%F).zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if _, err := os.Lstat(args[0]); !errors.Is(err, fs.ErrNotExist) || args[0] == "-" {
				return fmt.Errorf("%s is not the name of a new file: a backup replaces nothing", args[0])
			}
			return a.withStore(func(store *pipeline.Store) error { return a.backUp(command.Context(), store, args[0]) })
		},
	}
}

// backUp gives the file its name only once it is whole and synced.
func (a *app) backUp(ctx context.Context, store *pipeline.Store, path string) error {
	own, err := a.ownLibrary()
	if err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	draft, err := os.CreateTemp(folder.Name(), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	out := bufio.NewWriter(draft)
	manifest, err := store.Backup(ctx, out, string(own))
	if err := errors.Join(err, out.Flush(), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := errors.Join(os.Rename(draft.Name(), path), folder.Sync()); err != nil {
		return err
	}
	a.sayf("Backed up %s and %s to %s.", output.Count(manifest.Events, "event"), output.Count(manifest.Rejects, "reject"), path)
	return nil
}
