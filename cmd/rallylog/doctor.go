package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"rallylog/ingest"
	"rallylog/internal/config"
	"rallylog/internal/pipeline"
)

func (a *app) doctorCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Try NATS, ClickHouse and each configured source once",
		Long: `Try everything that run needs, once, and say how to fix what fails. It stores
no records, and may be used beside a run. The exit code is 1 if anything fails.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.doctor(command.Context(), format) },
	}
	formatFlag(command, &format)
	return command
}

func (a *app) doctor(ctx context.Context, format string) error {
	settings, set, err := a.collectors()
	if err != nil {
		return err
	}
	store, err := a.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	verdicts := append(checkStore(ctx, store, settings), set.Check(ctx)...)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var parts []part
	var failed error
	for _, verdict := range verdicts {
		if verdict.Err == nil {
			parts = append(parts, part{verdict.Name, []any{"ok"}, ""})
		} else {
			parts, failed = append(parts, part{verdict.Name, []any{"failed"}, verdict.Err.Error()}), exitError
		}
	}
	if err := a.printParts(format, []string{"result"}, parts); err != nil {
		return err
	}
	if len(set.Collectors) == 0 {
		a.sayf("For `rallylog run`, %s.", noSources)
	}
	return failed
}

func checkStore(ctx context.Context, store *pipeline.Store, settings *config.Config) []ingest.Verdict {
	status, err := store.Status(ctx)
	verdicts := []ingest.Verdict{
		{Name: "nats", Err: advise(err, "--nats or RALLYLOG_NATS")},
		{Name: "clickhouse", Err: advise(store.CheckClickHouse(ctx), "--clickhouse or RALLYLOG_CLICKHOUSE")},
	}
	if status.Loader != nil && len(status.Loader.Answer) > 0 {
		verdicts = append(verdicts, ingest.Verdict{Name: "loader", Err: fmt.Errorf("%s; the data stays queued until that is mended", status.Loader.Answer)})
	}
	if len(status.Runs)+status.Silent > 0 {
		return verdicts // The port is likely a run's own.
	}
	listener, err := settings.TLS.Listen(ctx, settings.Listen, "at the top of the configuration")
	if err == nil {
		err = listener.Close()
	}
	return append(verdicts, ingest.Verdict{Name: "listen", Err: err})
}

func advise(err error, setting string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; for an outside server, check that it is up, and the address and password in %s", err, setting)
}
