package main

import (
	"github.com/spf13/cobra"

	"rallylog/internal/desk"
)

func (a *app) traceCommand() *cobra.Command {
	var flags storyFlags
	command := &cobra.Command{
		Use:     "trace ID",
		Short:   "Print one trace, with the ledger set against PostHog",
		Long:    `Print a trace's events from all sources. A unique prefix will do for the id.`,
		Example: "  rallylog trace 9c550d1e",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.atDesk(command.Context(), func(d *desk.Desk) error {
				story, err := d.Trace(command.Context(), args[0])
				if err != nil {
					return err
				}
				return a.printStory(story, flags)
			})
		},
	}
	flags.addFlags(command)
	return command
}
