package main

import (
	"fmt"
	"os"
	"strings"

	"rallylog/ingest"
	"rallylog/internal/config"
	"rallylog/internal/output"
)

const noSources = "no source is configured: write " + config.FileName + " with `rallylog init`, or name one with --config, and uncomment a section for each source"

// collectors returns the configuration, and the sources that it turns on.
func (a *app) collectors() (*config.Config, ingest.Set, error) {
	settings, err := a.config()
	if err != nil {
		return nil, ingest.Set{}, err
	}
	set, err := settings.Collectors(os.Environ())
	return settings, set, err
}

// part is a row about one part of the system.
type part struct {
	name   string
	values []any
	// message may quote a source or a server.
	message string
}

// printParts takes the columns of the values. A table would cut the messages
// short, so there they follow it in full.
func (a *app) printParts(format string, columns []string, parts []part) error {
	below := format == "table"
	if columns = append([]string{"name"}, columns...); !below {
		columns = append(columns, "message")
	}
	printer, err := output.New(a.stdout, format, columns...)
	if err != nil {
		return err
	}
	var messages strings.Builder
	for _, p := range parts {
		row, message := make([]any, len(columns)), harmless(p.message)
		row[0] = p.name
		copy(row[1:], p.values)
		if !below {
			row[len(row)-1] = message
		} else if message != "" {
			fmt.Fprintf(&messages, "\n%s: %s", output.Line(p.name), strings.ReplaceAll(message, "\n", "\n  "))
		}
		if err := printer.Row(row...); err != nil {
			return err
		}
	}
	if err := printer.Close(); err != nil || messages.Len() == 0 {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, messages.String())
	return err
}
