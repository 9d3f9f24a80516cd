package main

import (
	"github.com/spf13/cobra"

	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/upkeep"
)

func (a *app) reparseCommand() *cobra.Command {
	var dry bool
	command := &cobra.Command{
		Use:   "reparse",
		Short: "Read the stored records again, after a change to the mapping or the masking",
		Long: `Read each event's raw record again under the present configuration, and replace
the events that come out otherwise. It is safe to interrupt, and to repeat.

Restart a run first, so that it too reads with the new configuration.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := a.config()
			if err != nil {
				return err
			}
			var done upkeep.Reparsed
			err = a.withStore(func(store *pipeline.Store) error {
				return tend(command.Context(), store, func(keeper *upkeep.Keeper, _ *pipeline.Intake) (err error) {
					done, err = keeper.Reparse(command.Context(), settings.Mapping, dry)
					return err
				})
			})
			if err != nil {
				return err
			}
			verb := "changed"
			if dry {
				verb = "would change"
			}
			a.sayf("Read %s again, and %s %s.", output.Count(done.Events, "event"), verb, output.Count(done.Changed, "event"))
			if done.Textless > 0 {
				a.sayf("Left as they were, since their text has expired or was erased: %s.", output.Count(done.Textless, "event"))
			}
			if done.Unreadable > 0 {
				a.sayf("Left as they were, since they do not read under this mapping: %s.", output.Count(done.Unreadable, "event"))
			}
			return nil
		},
	}
	command.Flags().BoolVar(&dry, "dry-run", false, "only count what would change")
	return command
}
