package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"rallylog/forensics"
	"rallylog/internal/desk"
	"rallylog/internal/output"
)

// excerptStart is how much of a line the columns before the excerpt take.
const excerptStart = 76

func (a *app) searchCommand() *cobra.Command {
	var search forensics.Search
	var within period
	var format string
	command := &cobra.Command{
		Use:   "search TEXT...",
		Short: "Find the events that hold some words",
		Long: `Find the events, from any source, that hold every one of the words, in any case
and order. The latest come first, each with its rally.`,
		Example: "  rallylog search insufficient credits\n  rallylog search timeout --source conductor --since 2d",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, words []string) (err error) {
			search.Text = strings.Join(words, " ")
			if search.Since, search.Until, err = within.bounds(); err != nil {
				return err
			}
			return a.atDesk(command.Context(), func(d *desk.Desk) error {
				hits, err := d.Search(command.Context(), search)
				if err != nil {
					return err
				}
				return a.printHits(search, hits, format)
			})
		},
	}
	within.addFlags(command)
	formatFlag(command, &format)
	flags := command.Flags()
	choiceFlag(command, &search.Source, "source", "only this `source`", sources)
	choiceFlag(command, &search.Level, "level", "only this `level`", []string{"debug", "info", "warn", "error"})
	flags.StringVar(&search.Kind, "kind", "", "only this `kind`, such as chat, dispatch.gate or exception")
	flags.StringVar(&search.Thread, "thread", "", "only the thread with this `id`")
	flags.Uint32Var(&search.Limit, "limit", 50, "most hits")
	flags.BoolVar(&search.Partial, "partial", false, "match inside words too, which cannot use the index")
	return command
}

func (a *app) printHits(search forensics.Search, hits []forensics.Event, format string) error {
	columns, values := eventColumns, eventValues
	if format == "table" {
		width := max(40, storyFlags{}.layout(a.stdout).Width-excerptStart)
		columns = []string{"ts", "source", "rally_id", "text"}
		values = func(e forensics.Event) []any { return []any{e.Time, e.Source, e.Rally, search.Excerpt(e, width)} }
	}
	printer, err := output.New(a.stdout, format, columns...)
	if err != nil {
		return err
	}
	for _, hit := range hits {
		err = cmp.Or(err, printer.Row(values(hit)...))
	}
	err = cmp.Or(err, printer.Close())
	switch {
	case len(hits) == 0 && !search.Partial:
		a.sayf("No event holds these as whole words. --partial also matches inside words.")
	case len(hits) == int(search.Limit):
		a.sayf("These are the latest %d. --limit shows more.", search.Limit)
	}
	return err
}
