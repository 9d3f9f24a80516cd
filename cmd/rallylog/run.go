package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"rallylog/internal/output"
	"rallylog/internal/pipeline"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Follow the configured sources until stopped",
		Long: `Follow every source in the configuration, load what they give, and do all that
serve does. Each source resumes where the last run stopped.

SIGTERM or Ctrl-C drains, in 25 s at most. A store has one run at a time, and
every other command may be used beside it.`,
		Example: "  rallylog init\n  rallylog doctor\n  rallylog run",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.run(command.Context()) },
	}
}

func (a *app) run(ctx context.Context) error {
	settings, set, err := a.collectors()
	if err != nil {
		return err
	}
	if len(set.Collectors) == 0 {
		return errors.New(noSources)
	}
	options, err := a.storeOptions()
	if err != nil {
		return err
	}
	options.Log = a.logger(zap.InfoLevel)
	store, err := pipeline.Open(options)
	if err != nil {
		return err
	}
	defer store.Close()
	// Before the port, so that a second run learns of the first and not merely of a port in use.
	run, err := store.NewRun(ctx, set)
	if err != nil {
		if ctx.Err() != nil {
			err = nil // A stop is no failure, however early it comes.
		}
		return err
	}
	defer run.Close()
	s, err := a.openSite(ctx, store, settings, run, os.Getenv)
	if err != nil {
		return err
	}
	defer s.close()
	options.Log.Info("started; `rallylog connect` prints the web app's link", zap.Int("collectors", len(set.Collectors)), zap.String("listen", s.address))
	if output.TerminalWidth(a.stdout) > 0 {
		fmt.Fprintln(a.stdout, s.link) // The token stays out of a log.
	}
	return run.Collect(ctx)
}
