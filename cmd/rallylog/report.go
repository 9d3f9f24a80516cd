package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"rallylog/internal/desk"
)

func (a *app) reportCommand() *cobra.Command {
	var within period
	command := &cobra.Command{
		Use:   "report",
		Short: "Write an incident report in Markdown",
		Long: `Report on a period: what changed against the one before it, the findings, the
threads and money affected, and which sources were blind when.

Without --until it ends with the latest event, and without --since it is a day long.`,
		Example: "  rallylog report --since 2026-06-03T14:00Z --until 2026-06-03T16:00Z > incident.md",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			since, until, err := within.bounds()
			if err != nil {
				return err
			}
			return a.atDesk(command.Context(), func(d *desk.Desk) (err error) {
				if within.until == "" {
					if _, until, err = d.Extent(command.Context()); err != nil {
						return err
					}
					if !since.Before(until) {
						return fmt.Errorf("the store has no event after %s", until.Format(time.RFC3339))
					}
				}
				if within.since == "" {
					since = until.AddDate(0, 0, -1)
				}
				report, err := d.Report(command.Context(), since, until)
				if err == nil {
					_, err = fmt.Fprint(a.stdout, report)
				}
				return err
			})
		},
	}
	within.addFlags(command)
	return command
}
