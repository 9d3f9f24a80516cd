package main

import (
	"github.com/spf13/cobra"

	"rallylog/internal/pipeline"
)

func (a *app) migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Create or upgrade ClickHouse's tables and views",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			store, err := a.openStore()
			if err != nil {
				return err
			}
			defer store.Close()
			intake, err := store.Intake(command.Context(), pipeline.Patience)
			if err != nil {
				return err
			}
			defer intake.Close()
			return intake.Settle(command.Context())
		},
	}
}
