package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/normalize"
	"rallylog/queries"
)

// demoQueries are what the demo shows, with their --param values.
var demoQueries = []struct {
	name   string
	params []string
}{
	{"outcomes", []string{"minutes=1440"}},
	{"gates_by_bot", nil},
	{"spend_by_seam", nil},
	{"ledger_vs_posthog", nil},
}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Import a synthetic history, and show what it holds",
		Long: `Write a synthetic history as the files that an operator would capture, import
them, and run a few saved queries.

So that it never mixes with real data, the demo has a data directory of its own,
unless --data or RALLYLOG_DATA names one, and uses an outside server only if a
flag names it.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options, err := a.storeOptions()
			if err != nil {
				return err
			}
			options.ClickHouseURL, options.NATSURL = a.clickhouseURL, a.natsURL
			if cmp.Or(a.dataDir, os.Getenv("RALLYLOG_DATA")) == "" {
				if options.DataDir, err = userDataDir("rallylog-demo"); err != nil {
					return err
				}
			}
			store, err := pipeline.Open(options)
			if err != nil {
				return err
			}
			defer store.Close()

			folder := filepath.Join(options.DataDir, "demo-captures")
			if err := sample.Demo().Write(folder); err != nil {
				return err
			}
			a.sayf("Wrote a synthetic history to %s", folder)
			if err := a.importPaths(command.Context(), store, []string{folder}, normalize.Input{}); err != nil {
				return err
			}
			for _, shown := range demoQueries {
				query := queries.BuiltIn(shown.name)
				a.sayf("\n%s (rallylog query %s)", query.Title, query.Name)
				if err := a.printStatement(command.Context(), store, query, statementFlags{params: shown.params, format: "table"}); err != nil {
					return err
				}
			}
			a.sayf("\nAsk your own questions:\n  export RALLYLOG_DATA=%q\n  rallylog query\n  rallylog sql \"SELECT * FROM rallies WHERE outcome = 'failed'\"", options.DataDir)
			return nil
		},
	}
}
