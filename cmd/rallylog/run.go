package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"rallylog/ingest"
	"rallylog/internal/config"
	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/web"
)

var allRoles = pipeline.Roles{pipeline.Collect, pipeline.Load, pipeline.Serve}

func (a *app) runCommand() *cobra.Command {
	var roles []string
	var listen string
	command := &cobra.Command{
		Use:   "run",
		Short: "Follow the configured sources until stopped",
		Long: `Follow every source in the configuration, load what they give, and do all that
serve does. Each source resumes where the last run stopped.

SIGTERM or Ctrl-C drains, in 25 s at most. A store may have several runs: one
follows each source, one loads, and the others stand by to take over.`,
		Example: "  rallylog init\n  rallylog doctor\n  rallylog run\n  rallylog run --role collect",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.run(command.Context(), roles, listen) },
	}
	command.Flags().StringSliceVar(&roles, "role", allRoles, "do only these `parts` of the work")
	command.Flags().StringVar(&listen, "listen", "", "listen on this `address` (else as configured, or "+config.DefaultListen+")")
	_ = command.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(allRoles, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (a *app) run(ctx context.Context, roles pipeline.Roles, listen string) error {
	settings, set, err := a.workOf(roles)
	if err != nil {
		return err
	}
	settings.Listen = cmp.Or(listen, settings.Listen)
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
	run, err := store.NewRun(ctx, roles, set)
	if err != nil {
		if ctx.Err() != nil {
			err = nil // A stop is no failure, however early it comes.
		}
		return err
	}
	defer run.Close()
	log := options.Log.With(zap.Stringer("roles", roles), zap.Int("collectors", len(set.Collectors)))
	if !roles.Has(pipeline.Serve) {
		listener, err := settings.TLS.Listen(ctx, settings.Listen, "at the top of the configuration")
		if err != nil {
			return err
		}
		server := web.NewBareServer(run)
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
		log.Info("started", zap.Stringer("listen", listener.Addr()))
		return run.Work(ctx)
	}
	s, err := a.openSite(ctx, store, settings, run, os.Getenv)
	if err != nil {
		return err
	}
	defer s.close()
	log.Info("started; `rallylog connect` prints the web app's link", zap.String("listen", s.address))
	if output.TerminalWidth(a.stdout) > 0 {
		fmt.Fprintln(a.stdout, s.link) // The token stays out of a log.
	}
	return run.Work(ctx)
}

// workOf returns the configuration, and its sources if roles has them collected.
func (a *app) workOf(roles pipeline.Roles) (settings *config.Config, set ingest.Set, err error) {
	if len(roles) == 0 {
		roles = pipeline.Roles{""}
	}
	for _, role := range roles {
		if !allRoles.Has(role) {
			return nil, set, fmt.Errorf("there is no role %q: --role takes any of %s", role, allRoles)
		}
	}
	if !roles.Has(pipeline.Collect) {
		settings, err = a.config()
	} else if settings, set, err = a.collectors(); err == nil && len(set.Collectors) == 0 {
		err = errors.New(noSources)
	}
	return settings, set, err
}
