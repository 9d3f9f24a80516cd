package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rallylog/internal/output"
	"rallylog/queries"
)

func (a *app) queryCommand() *cobra.Command {
	var flags statementFlags
	var folder string
	var show bool
	command := &cobra.Command{
		Use:   "query [NAME]",
		Short: "List the saved queries, or run one",
		Example: `  rallylog query
  rallylog query spend_by_model --since 7d --format csv
  rallylog query recent_rallies --param outcome=failed`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			all, err := queries.All(cmp.Or(folder, a.ownQueries()))
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return a.listQueries(all, flags.format)
			}
			query, err := findQuery(all, args[0])
			if err != nil {
				return err
			}
			if show {
				_, err := fmt.Fprint(a.stdout, output.Lines(strings.ReplaceAll(query.SQL, "\r\n", "\n")))
				return err
			}
			return a.runStatement(command.Context(), query, flags)
		},
	}
	flags.addFlags(command)
	command.Flags().StringVar(&folder, "queries", "", "`folder` of your own .sql files (RALLYLOG_QUERIES, else queries in the data directory)")
	command.Flags().BoolVar(&show, "show", false, "print the query's description, parameters and SQL")
	return command
}

// ownQueries returns the folder of the user's queries, or "" if there is none.
func (a *app) ownQueries() string {
	if folder := os.Getenv("RALLYLOG_QUERIES"); folder != "" {
		return folder
	}
	options, _ := a.storeOptions()
	folder := filepath.Join(options.DataDir, "queries")
	if _, err := os.Stat(folder); err != nil || options.DataDir == "" {
		return ""
	}
	return folder
}

func findQuery(all []queries.Saved, name string) (queries.Saved, error) {
	plain := strings.NewReplacer("-", "_", ".sql", "").Replace
	wanted := plain(strings.ToLower(name))
	var near []string
	for _, query := range all {
		if have := plain(strings.ToLower(query.Name)); have == wanted {
			return query, nil
		} else if strings.Contains(have, wanted) {
			near = append(near, query.Name)
		}
	}
	if len(near) > 0 {
		return queries.Saved{}, fmt.Errorf("no query is named %q; there is %s", name, strings.Join(near, ", "))
	}
	return queries.Saved{}, fmt.Errorf("no query is named %q; `rallylog query` lists them", name)
}

func (a *app) listQueries(all []queries.Saved, format string) error {
	columns := []string{"name", "title", "parameters", "description"}
	if format == "table" {
		columns = columns[:3]
	}
	printer, err := output.New(a.stdout, format, columns...)
	if err != nil {
		return err
	}
	for _, query := range all {
		var params []string
		for _, param := range query.Params {
			switch {
			case slices.Contains([]string{"since", "until"}, param.Name):
			case param.Required:
				params = append(params, param.Name+" (required)")
			default:
				params = append(params, strings.TrimSuffix(param.Name+"="+param.Default, "="))
			}
		}
		row := []any{query.Name, query.Title, strings.Join(params, ", "), query.Description}
		if err := printer.Row(row[:len(columns)]...); err != nil {
			return err
		}
	}
	return printer.Close()
}
