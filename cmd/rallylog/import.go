package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rallylog/ingest/files"
	"rallylog/internal/moment"
	"rallylog/internal/pipeline"
	"rallylog/normalize"
)

var sources = []string{
	string(normalize.Stream), string(normalize.Wrangler), string(normalize.Conductor), string(normalize.Ledger),
	string(normalize.PostHog), string(normalize.Sandbox), string(normalize.Postgres), string(normalize.Tether),
}

// importFlags say what a file's content cannot.
type importFlags struct{ source, thread, zone, dateOrder, covers string }

func (a *app) importCommand() *cobra.Command {
	var flags importFlags
	command := &cobra.Command{
		Use:   "import PATH...",
		Short: "Load files, folders or standard input",
		Long: `Load captures, and return once the views show them. Each file's source is told
by its content. Importing the same records again, in any form, changes nothing.

The exit code is 4 if some records went to the rejects view, and 1 if a whole
file could not be read. Everything else is loaded in either case.`,
		Example: `  rallylog import captures/
  wrangler tail | rallylog import -
  rallylog import pi-run.log --source sandbox --thread 3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			input, err := a.mappedInput(flags)
			if err != nil {
				return err
			}
			store, err := a.openStore()
			if err != nil {
				return err
			}
			defer store.Close()
			return a.importPaths(command.Context(), store, paths, input)
		},
	}
	choiceFlag(command, &flags.source, "source", "read everything as this `source`", sources)
	command.Flags().StringVar(&flags.thread, "thread", "", "the thread `id` of entries and sandbox lines that name none")
	command.Flags().StringVar(&flags.zone, "tz", "", "the `zone` of times that state none, such as Europe/Amsterdam, +02:00 or Local")
	choiceFlag(command, &flags.dateOrder, "date-order", "the `order` in dates such as 03/06/2026", []string{"dmy", "mdy"})
	command.Flags().StringVar(&flags.covers, "covers", "", "the time during which the capture missed nothing, as `FROM..TO`")
	return command
}

func (f importFlags) input() (input normalize.Input, err error) {
	input = normalize.Input{Source: normalize.Source(f.source), Thread: f.thread, DateOrder: f.dateOrder}
	zone := time.UTC
	if f.zone != "" {
		if zone, err = moment.Zone(f.zone); err != nil {
			return input, fmt.Errorf("--tz: %w", err)
		}
		input.Zone = zone
	}
	if f.covers != "" {
		from, to, _ := strings.Cut(f.covers, "..")
		if from == "" || to == "" {
			return input, errors.New("--covers takes FROM..TO, as in 2026-06-03T14:00Z..2026-06-03T15:00Z or 2h..now")
		}
		if input.CoversSince, input.CoversUntil, err = moment.Range(from, to, time.Now(), zone); err != nil {
			return input, fmt.Errorf("--covers: %w", err)
		}
	}
	return input, nil
}

func (a *app) importPaths(ctx context.Context, store *pipeline.Store, paths []string, input normalize.Input) error {
	list, err := files.List(paths)
	if err != nil {
		return err
	}
	intake, err := store.Intake(ctx, pipeline.Patience)
	if err != nil {
		return err
	}
	defer intake.Close()
	started := time.Now()
	progress := showProgress(a.stderr, list)
	defer progress.stop()

	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	defer context.AfterFunc(intake.Context(), stopReading)()
	rejects := &rejectSampler{Sink: intake}
	results, readErr := files.Import(reading, list, input, rejects, &progress.bytes)

	// An interrupt ends the reading. What was read is still loaded.
	ctx = context.WithoutCancel(ctx)
	progress.loading.Store(true)
	if err := intake.Settle(ctx); err != nil {
		return err
	}
	progress.stop()
	if readErr != nil {
		return readErr
	}
	return a.summarize(ctx, store, results, rejects.first, time.Since(started))
}

// mappedInput is what the flags say, under the configuration's mapping.
func (a *app) mappedInput(flags importFlags) (normalize.Input, error) {
	input, err := flags.input()
	if err != nil {
		return input, err
	}
	settings, err := a.config()
	if err == nil {
		input.Mapping = settings.Mapping
	}
	return input, err
}
