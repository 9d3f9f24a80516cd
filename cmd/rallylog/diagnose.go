package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"rallylog/forensics"
	"rallylog/internal/desk"
	"rallylog/internal/moment"
	"rallylog/internal/output"
)

// outcomeCodes are the exit codes of `arbe thread diagnose`.
var outcomeCodes = map[string]error{"failed": exitCode(2), "stalled": exitCode(3), "lost_terminal": exitCode(3)}

func (a *app) diagnoseCommand() *cobra.Command {
	var flags storyFlags
	var typedAt string
	command := &cobra.Command{
		Use:   "diagnose THREAD|SESSION",
		Short: "Say how a thread's last rally or a Tether session ended, why, and what to do",
		Long: `Print the stage that a thread's last rally reached, its timeline across all
sources, the findings that bear on it, and advice. A unique prefix will do for
the id. For a Tether session, print its steps and its known symptoms.

The exit code is 2 if it failed, 3 if it stalled or lost its terminal signal,
and 0 for any other outcome.`,
		Example: "  rallylog diagnose 3f2b8c1e\n  rallylog diagnose 3f2b8c1e --at 2026-06-03T14:05Z",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			at := moment.Latest
			if typedAt != "" {
				if at, err = moment.Parse(typedAt, time.Now(), time.UTC); err != nil {
					return fmt.Errorf("--at: %w", err)
				}
			}
			return a.atDesk(command.Context(), func(d *desk.Desk) error {
				diagnosis, err := d.Diagnose(command.Context(), args[0], at)
				if errors.Is(err, forensics.ErrUnknown) {
					return a.diagnoseSession(command.Context(), d, args[0], flags, typedAt != "")
				} else if err != nil {
					return err
				}
				return cmp.Or(a.printDiagnosis(diagnosis, flags), outcomeCodes[diagnosis.Rally.Outcome])
			})
		},
	}
	flags.addFlags(command)
	command.Flags().StringVar(&typedAt, "at", "", "answer as of this `time`: 2h, a date or a timestamp, in UTC unless it says otherwise")
	return command
}

func (a *app) printDiagnosis(d forensics.Diagnosis, flags storyFlags) error {
	if flags.format == "table" {
		_, err := fmt.Fprint(a.stdout, d.Print(flags.layout(a.stdout)))
		return err
	}
	printer, err := output.New(a.stdout, flags.format, "judged_at", "thread_id", "rally_id", "outcome", "stage", "cause", "findings", "advice")
	if err != nil {
		return err
	}
	var kinds []string
	for _, finding := range d.Findings {
		kinds = append(kinds, finding.Kind)
	}
	return cmp.Or(printer.Row(d.JudgedAt, d.Rally.Thread, d.Rally.ID, d.Rally.Outcome, d.Stage, d.Cause, kinds, d.Advice()), printer.Close())
}
