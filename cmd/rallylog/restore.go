package main

import (
	"time"

	"github.com/spf13/cobra"

	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/upkeep"
)

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Load a backup into an empty store",
		Long: `Check a backup in full, and load it into an empty store, embedded or outside.
If it is interrupted, run it again.`,
		Example: `  rallylog restore rallylog-2026-06-03.zip --data restored
  rallylog restore rallylog-2026-06-03.zip --clickhouse clickhouse://db.example.com/rallylog`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			backup, err := upkeep.OpenBackup(args[0])
			if err != nil {
				return err
			}
			defer backup.Close()
			own, err := a.ownLibrary()
			if err != nil {
				return err
			}
			if err := a.withStore(func(store *pipeline.Store) error { return store.Restore(command.Context(), backup) }); err != nil {
				return err
			}
			a.sayf("Restored %s and %s, as of %s.", output.Count(backup.Events, "event"), output.Count(backup.Rejects, "reject"), backup.Made.Format(time.RFC3339))
			skipped, err := backup.RestoreLibrary(string(own))
			a.sayList("The library has its own version of these, which was kept:", skipped, len(skipped))
			return err
		},
	}
}
