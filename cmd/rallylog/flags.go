package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rallylog/internal/moment"
	"rallylog/internal/output"
)

// formatFlag adds --format, and refuses an unknown one before the command runs.
func formatFlag(command *cobra.Command, format *string, others ...string) {
	command.Flags().StringVar(format, "format", "table", "output `format`: "+strings.Join(append(output.Formats, others...), ", "))
	command.PreRunE = func(*cobra.Command, []string) error {
		*format = strings.ToLower(*format)
		return output.CheckFormat(*format, others...)
	}
}

// period is --since and --until.
type period struct{ since, until string }

func (p *period) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&p.since, "since", "", "start at this `time`: 2h, 7d, a date or a timestamp, in UTC unless it says otherwise")
	command.Flags().StringVar(&p.until, "until", "", "stop before this `time`")
}

func (p period) bounds() (since, until time.Time, err error) {
	if since, until, err = moment.Range(p.since, p.until, time.Now(), time.UTC); err != nil {
		err = fmt.Errorf("--since and --until: %w", err)
	}
	return since, until, err
}
