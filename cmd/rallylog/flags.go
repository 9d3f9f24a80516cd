package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rallylog/internal/moment"
	"rallylog/internal/output"
)

// formatFlag adds --format.
func formatFlag(command *cobra.Command, format *string, others ...string) {
	*format = "table"
	choiceFlag(command, format, "format", "output `format`", slices.Concat(output.Formats, others))
}

// choiceFlag adds a flag that refuses all but some words.
func choiceFlag(command *cobra.Command, value *string, name, usage string, among []string) {
	command.Flags().Var(choice{value, among}, name, usage+": "+strings.Join(among, ", "))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(among, cobra.ShellCompDirectiveNoFileComp))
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

// choice is a flag that takes one of some words, in any case.
type choice struct {
	value *string
	among []string
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "string" }

func (c choice) Set(typed string) error {
	if *c.value = strings.ToLower(typed); !slices.Contains(c.among, *c.value) {
		return fmt.Errorf("choose from %s", strings.Join(c.among, ", "))
	}
	return nil
}
