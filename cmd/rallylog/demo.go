package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"rallylog/internal/config"
	"rallylog/internal/desk"
	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/normalize"
	"rallylog/queries"
)

// demoQueries are what the demo shows.
var demoQueries = []desk.Question{
	{Query: queries.BuiltIn("outcomes"), Params: map[string]string{"minutes": "1440"}},
	{Query: queries.BuiltIn("gates_by_bot")},
	{Query: queries.BuiltIn("spend_by_seam")},
	{Query: queries.BuiltIn("findings_by_kind")},
}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Import a synthetic history, and show what it holds",
		Long: `Write a synthetic history as the files that an operator would capture, import
them, run a few saved queries and, in a terminal, serve the dashboards.

So that it never mixes with real data, the demo has a data directory of its own,
unless --data or RALLYLOG_DATA names one, and uses an outside server only if a
flag names it.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.demo(command.Context())
		},
	}
}

func (a *app) demo(ctx context.Context) error {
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
	if err := a.importPaths(ctx, store, []string{folder}, normalize.Input{}); err != nil {
		return err
	}
	a.dataDir = options.DataDir
	own, err := a.ownLibrary()
	if err != nil {
		return err
	}
	d, err := desk.Open(ctx, store, own)
	if err != nil {
		return err
	}
	defer d.Close()
	for _, question := range demoQueries {
		a.sayf("\n%s (rallylog query %s)", question.Query.Title, question.Query.Name)
		if err := d.Print(ctx, a.stdout, "table", question); err != nil {
			return err
		}
	}
	a.sayf("\nAsk your own questions:\n  export RALLYLOG_DATA=%q\n  rallylog diagnose %.8s\n  rallylog diagnose %s\n  rallylog report\n  rallylog query",
		options.DataDir, sample.DemoThread, sample.DemoSession)
	if output.TerminalWidth(a.stdout) == 0 {
		return nil
	}
	a.sayf("")
	noWebhook := func(string) string { return "" }
	return a.serve(ctx, store, &config.Config{Listen: "127.0.0.1:0"}, noWebhook)
}
