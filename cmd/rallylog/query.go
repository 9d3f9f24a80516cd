package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"rallylog/internal/library"
	"rallylog/internal/output"
	"rallylog/queries"
)

func (a *app) queryCommand() *cobra.Command {
	var flags statementFlags
	var show bool
	command := &cobra.Command{
		Use:   "query [NAME]",
		Short: "List the saved queries, or run one",
		Example: `  rallylog query
  rallylog query spend_by_model --since 7d --format csv
  rallylog query recent_rallies --param outcome=failed`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeQueryName,
		RunE: func(command *cobra.Command, args []string) error {
			own, err := a.ownLibrary()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return a.listQueries(own, flags.format)
			}
			query, err := own.Query(args[0])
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
	command.Flags().BoolVar(&show, "show", false, "print the query's description, parameters and SQL")
	_ = command.RegisterFlagCompletionFunc("param", a.completeQueryParam)
	return command
}

func (a *app) listQueries(own library.Folder, format string) error {
	all, err := own.Queries()
	if err != nil {
		return err
	}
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
			case hasOwnFlag(param):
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

// hasOwnFlag reports whether --since or --until gives the parameter.
func hasOwnFlag(param queries.Param) bool { return param.Name == "since" || param.Name == "until" }
