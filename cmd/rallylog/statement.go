package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

const parquet = "parquet"

// statementFlags are what `query` and `sql` share.
type statementFlags struct {
	period
	params []string
	format string
}

func (f *statementFlags) addFlags(command *cobra.Command) {
	f.period.addFlags(command)
	command.Flags().StringArrayVarP(&f.params, "param", "p", nil, "a value for a {name:Type} placeholder, as `name=value`")
	formatFlag(command, &f.format, parquet)
}

func (f *statementFlags) bind(query queries.Saved) (clickhouse.Params, error) {
	since, until, err := f.bounds()
	if err != nil {
		return nil, err
	}
	given := map[string]string{}
	for name, bound := range map[string]struct {
		typed string
		at    time.Time
	}{"since": {f.since, since}, "until": {f.until, until}} {
		switch param := query.Param(name); {
		case param == nil && bound.typed != "":
			return nil, fmt.Errorf("--%s has no effect: %s has no {%[1]s:DateTime64(3, 'UTC')} placeholder", name, query.Name)
		case param != nil && (bound.typed != "" || param.Required):
			given[name] = timeParam(bound.at, param.Type)
		}
	}
	for _, param := range f.params {
		name, value, ok := strings.Cut(param, "=")
		if !ok {
			return nil, fmt.Errorf("--param %s: write name=value", param)
		}
		given[name] = value
	}
	return query.Bind(given)
}

// timeParam spells a time so that the server's own zone cannot shift it.
func timeParam(at time.Time, paramType string) string {
	switch {
	case strings.HasPrefix(paramType, "DateTime64"):
		return fmt.Sprintf("%010d.%03d", at.Unix(), at.Nanosecond()/1e6)
	case strings.HasPrefix(paramType, "DateTime"):
		return fmt.Sprintf("%010d", at.Unix())
	case strings.HasPrefix(paramType, "Date"):
		return at.Format(time.DateOnly)
	default:
		return at.Format(time.DateTime)
	}
}

func (a *app) runStatement(ctx context.Context, query queries.Saved, flags statementFlags) error {
	store, err := a.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	return a.printStatement(ctx, store, query, flags)
}

func (a *app) printStatement(ctx context.Context, store *pipeline.Store, query queries.Saved, flags statementFlags) error {
	params, err := flags.bind(query)
	if err != nil {
		return err
	}
	connect := store.Reader
	if flags.format == parquet {
		if connect = store.Exporter; output.TerminalWidth(a.stdout) > 0 {
			return errors.New("parquet is binary: send it to a file with > NAME.parquet")
		}
	}
	client, err := connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	if flags.format == parquet {
		return client.Export(ctx, a.stdout, "Parquet", query.SQL, params)
	}
	rows, err := client.Query(ctx, query.SQL, params)
	if err != nil {
		return err
	}
	return output.Rows(a.stdout, flags.format, rows)
}
