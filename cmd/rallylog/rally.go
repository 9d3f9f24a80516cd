package main

import (
	"github.com/spf13/cobra"

	"rallylog/internal/desk"
)

func (a *app) rallyCommand() *cobra.Command {
	var flags storyFlags
	var thread string
	command := &cobra.Command{
		Use:   "rally ID",
		Short: "Print one rally, from all sources",
		Long: `Print a rally's messages, gate verdicts, tool calls, charges and child threads,
each at its offset in seconds. A unique prefix will do for the id.`,
		Example: "  rallylog rally 3f2b8c1e\n  rallylog rally 3f2b8c1e --full",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.atDesk(command.Context(), func(d *desk.Desk) error {
				story, err := d.Rally(command.Context(), args[0], thread)
				if err != nil {
					return err
				}
				return a.printStory(story, flags)
			})
		},
	}
	flags.addFlags(command)
	command.Flags().StringVar(&thread, "thread", "", "the thread's `id`, if several threads have a rally with this id")
	return command
}
