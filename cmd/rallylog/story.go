package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"rallylog/forensics"
	"rallylog/internal/output"
)

// pipedWidth is the width of a story that does not go to a terminal.
const pipedWidth = 120

// storyFlags are what `rally`, `trace` and `diagnose` share.
type storyFlags struct {
	format string
	full   bool
}

func (f *storyFlags) addFlags(command *cobra.Command) {
	formatFlag(command, &f.format)
	command.Flags().BoolVar(&f.full, "full", false, "print every message whole, instead of one line of it")
}

func (f storyFlags) layout(w io.Writer) forensics.Layout {
	return forensics.Layout{Width: cmp.Or(output.TerminalWidth(w), pipedWidth), Full: f.full}
}

// printStory writes a transcript for a person, or in any other format a row for each event.
func (a *app) printStory(story forensics.Story, flags storyFlags) error {
	if flags.format == "table" {
		_, err := fmt.Fprint(a.stdout, story.Print(flags.layout(a.stdout)))
		return err
	}
	printer, err := output.New(a.stdout, flags.format, append([]string{"offset_ms"}, eventColumns...)...)
	if err != nil {
		return err
	}
	for _, event := range story.Events {
		if err := printer.Row(append([]any{story.Offset(event).Milliseconds()}, eventValues(event)...)...); err != nil {
			return err
		}
	}
	return printer.Close()
}

var eventColumns = []string{"ts", "source", "kind", "thread_id", "rally_id", "trace_id", "link", "event_id", "text"}

func eventValues(e forensics.Event) []any {
	return []any{e.Time, e.Source, e.Kind, e.Thread, e.Rally, e.Trace, e.Link, e.ID, e.Text()}
}
