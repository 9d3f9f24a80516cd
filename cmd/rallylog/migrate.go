package main

import (
	"io"

	"github.com/spf13/cobra"
)

func (a *app) migrateCommand() *cobra.Command {
	var onlyPrint bool
	command := &cobra.Command{
		Use:   "migrate",
		Short: "Create or upgrade ClickHouse's tables and views",
		Long: `Create or upgrade ClickHouse's tables and views.

Loading does this by itself if its user may. This command is for teams whose
runtime user may not: run it with the URL of a user who may.`,
		Example: `  RALLYLOG_CLICKHOUSE=clickhouse://admin:password@host:9000/rallylog rallylog migrate
  rallylog migrate --print > pending.sql`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			store, err := a.openStore()
			if err != nil {
				return err
			}
			defer store.Close()
			var script string
			if onlyPrint {
				script, err = store.PendingScript(command.Context())
			} else {
				err = store.Migrate(command.Context())
			}
			if err != nil {
				return err
			}
			if script == "" {
				a.sayf("The tables and views are up to date.")
			}
			_, err = io.WriteString(a.stdout, script)
			return err
		},
	}
	command.Flags().BoolVar(&onlyPrint, "print", false, "change nothing, and print the pending statements for clickhouse-client")
	return command
}
