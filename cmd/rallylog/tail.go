package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"rallylog/forensics"
	"rallylog/internal/desk"
	"rallylog/internal/output"
)

func (a *app) tailCommand() *cobra.Command {
	var tail forensics.Tail
	var flags storyFlags
	command := &cobra.Command{
		Use:   "tail",
		Short: "Follow events as they are loaded",
		Long: `Print the latest events, and then each one that a run or an import loads, until
Ctrl-C. A unique prefix will do for an id.`,
		Example: "  rallylog tail --thread 3f2b8c1e\n  rallylog tail --source wrangler --format jsonl",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			err := a.atDesk(command.Context(), func(d *desk.Desk) error { return a.follow(command.Context(), d, tail, flags) })
			if command.Context().Err() != nil {
				err = nil // An interrupt is how it ends.
			}
			return err
		},
	}
	flags.addFlags(command)
	choiceFlag(command, &tail.Source, "source", "only this `source`", sources)
	command.Flags().StringVar(&tail.Thread, "thread", "", "only the thread with this `id`")
	command.Flags().StringVar(&tail.Trace, "trace", "", "only the trace with this `id`")
	command.Flags().Uint32VarP(&tail.Backlog, "lines", "n", 10, "how many earlier events to start with")
	return command
}

func (a *app) follow(ctx context.Context, d *desk.Desk, tail forensics.Tail, flags storyFlags) error {
	if flags.format == "table" {
		layout := flags.layout(a.stdout)
		show := func(e forensics.Event) error { _, err := fmt.Fprintln(a.stdout, e.Print(layout)); return err }
		return d.Follow(ctx, tail, show, func() error { return nil })
	}
	printer, err := output.New(a.stdout, flags.format, eventColumns...)
	if err != nil {
		return err
	}
	show := func(e forensics.Event) error { return printer.Row(eventValues(e)...) }
	return cmp.Or(d.Follow(ctx, tail, show, printer.Flush), printer.Close())
}
