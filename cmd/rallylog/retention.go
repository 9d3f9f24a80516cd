package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/upkeep"
)

// days is a flag that takes 30d, or off for 0.
type days struct {
	count uint32
	given bool
}

func (days) Type() string { return "days" }

func (d days) String() string {
	if d.count == 0 {
		return ""
	}
	return fmt.Sprintf("%dd", d.count)
}

func (d *days) Set(typed string) error {
	number, inDays := strings.CutSuffix(typed, "d")
	count, err := strconv.ParseUint(number, 10, 16)
	if typed != "off" && (!inDays || err != nil || count == 0) {
		return errors.New("write a number of days, such as 30d, or off")
	}
	d.count, d.given = uint32(count), true
	return nil
}

type retentionFlags struct {
	text, all days
	yes       bool
}

func (a *app) retentionCommand() *cobra.Command {
	var flags retentionFlags
	command := &cobra.Command{
		Use:   "retention",
		Short: "Show or set how long text and figures are kept",
		Long: `Show or set how long the store keeps what it has. By default that is for ever.

The setting is the store's own. It is applied now, and then each day by whichever
command loads. A flag that is left out keeps its value.`,
		Example: "  rallylog retention --text 30d --all 400d\n  rallylog retention --all off",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withStore(func(store *pipeline.Store) error { return a.retain(command.Context(), store, flags) })
		},
	}
	command.Flags().Var(&flags.text, "text", "keep messages, raw records and rejects this long, such as 30d, or off")
	command.Flags().Var(&flags.all, "all", "keep anything this long, charges included, or off")
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	return command
}

func (a *app) retain(ctx context.Context, store *pipeline.Store, flags retentionFlags) error {
	var present, wanted upkeep.Retention
	var losingText, going uint64
	err := tend(ctx, store, func(keeper *upkeep.Keeper, _ *pipeline.Intake) (err error) {
		present = keeper.Retention()
		if wanted = present; flags.text.given {
			wanted.TextDays = flags.text.count
		}
		if flags.all.given {
			wanted.AllDays = flags.all.count
		}
		if wanted != present {
			losingText, going, err = keeper.Due(ctx, wanted)
		}
		return err
	})
	if err != nil {
		return err
	}
	if losingText+going > 0 {
		a.sayf("That takes the text of %s now, and removes %s.", output.Count(losingText, "event"), output.Count(going, "event"))
		if !flags.yes {
			if err := a.confirm(ctx, "Go on?"); err != nil {
				return err
			}
		}
	}
	if wanted != present {
		if err := store.Tend(ctx, func(keeper *upkeep.Keeper, _ *pipeline.Intake) error { return keeper.Retain(ctx, wanted) }); err != nil {
			return err
		}
	}
	text, all := wanted.Horizons()
	_, err = fmt.Fprintf(a.stdout, "text  %s\nall   %s\n", keptFor(wanted.TextDays, text), keptFor(wanted.AllDays, all))
	return err
}

func keptFor(days uint32, horizon time.Time) string {
	if days == 0 {
		return "off"
	}
	return fmt.Sprintf("%dd, so from %s", days, horizon.Format(time.DateOnly))
}
