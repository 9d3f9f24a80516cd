package main

import (
	"io"

	"github.com/spf13/cobra"

	"rallylog/queries"
)

func (a *app) sqlCommand() *cobra.Command {
	var flags statementFlags
	command := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Run read-only ClickHouse SQL",
		Long: `Run one read-only ClickHouse statement, or with - the one on standard input.

The main views are rallies, gate_verdicts, turns, charges, spend, timeline,
events, coverage and rejects. DESCRIBE one to see what its columns mean.`,
		Example: `  rallylog sql "SELECT outcome, count(), sum(cost_usd) FROM rallies GROUP BY outcome"
  rallylog sql "SELECT * FROM timeline WHERE trace_id = {id:String}" --param id=4f1c`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] == "-" {
				text, err := io.ReadAll(command.InOrStdin())
				if err != nil {
					return err
				}
				args[0] = string(text)
			}
			return a.runStatement(command.Context(), queries.Parse("the query", args[0]), flags)
		},
	}
	flags.addFlags(command)
	return command
}
