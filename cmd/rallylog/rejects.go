package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/queries"
	"rallylog/upkeep"
)

const listRejects = `SELECT ts, source, origin, reason, raw FROM rejects
WHERE position(origin, {origin:String}) > 0 AND ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')} ORDER BY ts, origin`

func (a *app) rejectsCommand() *cobra.Command {
	var origin string
	command := &cobra.Command{Use: "rejects", Short: "List the records that could not be read, or try them again", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.PersistentFlags().StringVar(&origin, "origin", "", "only those with this `text` in their file's name or line")
	command.AddCommand(a.rejectsListCommand(&origin), a.rejectsRetryCommand(&origin))
	return command
}

func (a *app) rejectsListCommand(origin *string) *cobra.Command {
	var flags statementFlags
	command := &cobra.Command{
		Use:   "list",
		Short: "Print each reject, with its place, reason and text",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			flags.params = []string{"origin=" + *origin}
			return a.runStatement(command.Context(), queries.Parse("rejects", listRejects), flags)
		},
	}
	flags.period.addFlags(command)
	formatFlag(command, &flags.format)
	return command
}

func (a *app) rejectsRetryCommand(origin *string) *cobra.Command {
	var flags importFlags
	var header string
	command := &cobra.Command{
		Use:   "retry",
		Short: "Read the rejects again, and load those that now read",
		Long: `Read each reject's text again, under the present configuration and these flags.
One that now reads is loaded, and leaves the rejects. The exit code is 4 if some remain.`,
		Example: `  rallylog rejects retry
  rallylog rejects retry --origin usage_events.csv --header id,created_at,seam,cost_usd,trace_id,model`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			input, err := a.mappedInput(flags)
			if err != nil {
				return err
			}
			return a.withStore(func(store *pipeline.Store) error {
				return a.retry(command.Context(), store, upkeep.Retrial{Origin: *origin, Header: header, Input: input})
			})
		},
	}
	choiceFlag(command, &flags.source, "source", "read them as this `source`", sources)
	command.Flags().StringVar(&flags.thread, "thread", "", "the thread `id` of entries that name none")
	command.Flags().StringVar(&flags.zone, "tz", "", "the `zone` of times that state none")
	choiceFlag(command, &flags.dateOrder, "date-order", "the `order` in dates such as 03/06/2026", []string{"dmy", "mdy"})
	command.Flags().StringVar(&header, "header", "", "the header `line` for rows that did not fit their table's")
	return command
}

func (a *app) retry(ctx context.Context, store *pipeline.Store, retrial upkeep.Retrial) error {
	var done upkeep.Retried
	err := tend(ctx, store, func(keeper *upkeep.Keeper, intake *pipeline.Intake) (err error) {
		done, err = keeper.Retry(ctx, retrial, intake, intake.Flush)
		return err
	})
	if err != nil {
		return err
	}
	reader, err := store.Reader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	// ClickHouse may have refused again what did read.
	var left uint64
	if err := reader.Scan(ctx, "SELECT count() FROM rejects WHERE position(origin, {origin:String}) > 0", map[string]any{"origin": retrial.Origin}, &left); err != nil {
		return err
	}
	a.sayf("Read %d of %s; %d left.", done.Tried-len(done.Failed), output.Count(done.Tried, "reject"), left)
	for i, failure := range done.Failed {
		done.Failed[i] = output.Line(failure)
	}
	if a.sayList(fmt.Sprintf("Could not read %s:", output.Count(len(done.Failed), "record")), done.Failed, len(done.Failed)); left > 0 {
		return exitRejects
	}
	return nil
}
