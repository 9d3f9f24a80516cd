package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/upkeep"
)

type eraseFlags struct {
	upkeep.Subjects
	yes, dry bool
	format   string
}

func (a *app) eraseCommand() *cobra.Command {
	var flags eraseFlags
	command := &cobra.Command{
		Use:   "erase",
		Short: "Remove a thread, an agent or a house for good",
		Long: `Show what is stored of a thread, an agent or a house, ask, and then remove it from
every table, the queue and the disk. No later import or collector brings it back.

Its charges stay, with no thread, agent or house, so that totals stand. An agent's
entries in other people's threads stay too, with no author and no text.`,
		Example: `  rallylog erase --thread 3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c --dry-run
  rallylog erase --agent 6bf4ddc2-17f0-4b45-a3dc-27c7973e30d0 --yes`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ids := slices.Concat(flags.Threads, flags.Agents, flags.Houses)
			if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return strings.TrimSpace(id) == "" }) {
				return errors.New("give the whole id of what to erase, with --thread, --agent or --house")
			}
			return a.withStore(func(store *pipeline.Store) error { return a.erase(command.Context(), store, flags) })
		},
	}
	command.Flags().StringArrayVar(&flags.Threads, "thread", nil, "the whole `id` of a thread; may be repeated")
	command.Flags().StringArrayVar(&flags.Agents, "agent", nil, "the whole `id` of a person, a bot or a Tether session; may be repeated")
	command.Flags().StringArrayVar(&flags.Houses, "house", nil, "the whole `id` of a house, which takes its threads with it; may be repeated")
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVar(&flags.dry, "dry-run", false, "only show what would go")
	formatFlag(command, &flags.format)
	return command
}

func (a *app) erase(ctx context.Context, store *pipeline.Store, flags eraseFlags) error {
	var outcomes []upkeep.Outcome
	err := tend(ctx, store, func(keeper *upkeep.Keeper, _ *pipeline.Intake) (err error) {
		outcomes, err = keeper.Survey(ctx, flags.Subjects)
		return err
	})
	if err != nil {
		return err
	}
	if err := a.printOutcomes(flags.format, outcomes); err != nil {
		return err
	}
	if len(outcomes) == 0 {
		a.sayf("Nothing is stored under that id, which must be whole. Erasing it keeps it from being stored.")
	}
	if flags.dry {
		return nil
	}
	if !flags.yes {
		if err := a.confirm(ctx, "Erase it?"); err != nil {
			return err
		}
	}
	if outcomes, err = store.Erase(ctx, flags.Subjects); err != nil {
		return errors.Join(err, errors.New("the erasure may be half done: run the same command again"))
	}
	records := map[upkeep.Fate]int{}
	for _, outcome := range outcomes {
		records[outcome.Fate] += outcome.Records
	}
	a.sayf("Erased: %s removed, %d anonymised, %d edited. A second search of every table found nothing left.",
		output.Count(records[upkeep.Removed], "record"), records[upkeep.Anonymised], records[upkeep.Edited])
	a.sayf("Earlier backups, and the sources themselves, still have it.")
	return nil
}

func (a *app) printOutcomes(format string, outcomes []upkeep.Outcome) error {
	printer, err := output.New(a.stdout, format, "to_be", "source", "records")
	if err != nil {
		return err
	}
	for _, outcome := range outcomes {
		if err := printer.Row(string(outcome.Fate), outcome.Source, int64(outcome.Records)); err != nil {
			return err
		}
	}
	return printer.Close()
}
