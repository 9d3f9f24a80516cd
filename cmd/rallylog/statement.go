package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"rallylog/internal/desk"
	"rallylog/internal/output"
	"rallylog/queries"
)

// statementFlags are what `query` and `sql` share.
type statementFlags struct {
	period
	params []string
	format string
}

func (f *statementFlags) addFlags(command *cobra.Command) {
	f.period.addFlags(command)
	command.Flags().StringArrayVarP(&f.params, "param", "p", nil, "a value for a {name:Type} placeholder, as `name=value`")
	formatFlag(command, &f.format, desk.Parquet)
}

func (a *app) runStatement(ctx context.Context, query queries.Saved, flags statementFlags) error {
	question := desk.Question{Query: query, Since: flags.since, Until: flags.until, Params: map[string]string{}}
	for _, param := range flags.params {
		name, value, ok := strings.Cut(param, "=")
		if !ok {
			return fmt.Errorf("--param %s: write name=value", param)
		}
		question.Params[name] = value
	}
	if flags.format == desk.Parquet && output.TerminalWidth(a.stdout) > 0 {
		return errors.New("parquet is binary: send it to a file with > NAME.parquet")
	}
	return a.atDesk(ctx, func(d *desk.Desk) error { return d.Print(ctx, a.stdout, flags.format, question) })
}
