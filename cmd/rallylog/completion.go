package main

import (
	"github.com/spf13/cobra"

	"rallylog/internal/output"
)

// A completion reads only the library, so that a key press never starts a service.
// It offers nothing if the library is broken; running the command says why.

func (a *app) completeQueryName(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if own, err := a.ownLibrary(); err == nil && len(args) == 0 {
		all, _ := own.Queries()
		for _, query := range all {
			names = append(names, cobra.CompletionWithDesc(output.Line(query.Name), output.Line(query.Title)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeQueryParam(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if own, err := a.ownLibrary(); err == nil && len(args) == 1 {
		query, _ := own.Query(args[0])
		for _, param := range query.Params {
			if !hasOwnFlag(param) {
				names = append(names, cobra.CompletionWithDesc(param.Name+"=", output.Line(param.Help)))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
