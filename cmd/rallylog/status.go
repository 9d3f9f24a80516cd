package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"rallylog/ingest"
	"rallylog/internal/pipeline"
)

var statusColumns = []string{"state", "lag_s", "events", "rejects", "restarts", "last_error_at", "packs", "bytes"}

const unresponsive = "it is connected but does not answer; it may be suspended, or its machine may be gone"

func (a *app) statusCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "status",
		Short: "Show the collectors, the queue and the loader",
		Long: `Ask the store's runs, wherever they are, for each collector's state, lag and last
error, and show what the queue holds. Counts are since each run started.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			store, err := a.openStore()
			if err != nil {
				return err
			}
			defer store.Close()
			status, err := store.Status(command.Context())
			if err != nil {
				return err
			}
			return a.printParts(format, statusColumns, slices.Concat(runParts(status), []part{queuePart(status), loaderPart(status)}))
		},
	}
	formatFlag(command, &format)
	return command
}

// runParts has each run, followed by its collectors.
func runParts(status pipeline.Status) (parts []part) {
	for _, run := range status.Runs {
		state, about := "running", fmt.Sprintf("%s; roles: %s", run.Process, run.Roles)
		if run.Stopping {
			state = "stopping"
		}
		if run.Standby {
			about += "; its loader stands by"
		}
		parts = append(parts, part{"run", []any{state}, about})
		for _, collector := range run.Collectors {
			parts = append(parts, collectorPart(collector))
		}
	}
	for range status.Silent {
		parts = append(parts, part{"run", []any{"silent"}, unresponsive})
	}
	if len(parts) == 0 {
		return []part{{"run", []any{"stopped"}, "no `rallylog run` is running on this store, so nothing is being collected"}}
	}
	return parts
}

func collectorPart(c ingest.Status) part {
	var lag, lastErrorAt any
	if !c.CaughtUp.IsZero() {
		lag = seconds(c.Lag)
	}
	if !c.LastErrorAt.IsZero() {
		lastErrorAt = c.LastErrorAt.UTC()
	}
	return part{c.Name, []any{string(c.State), lag, c.Events, c.Rejects, c.Restarts, lastErrorAt}, c.LastError}
}

func queuePart(status pipeline.Status) part {
	state, message := "open", ""
	for _, run := range status.Runs {
		if run.Congestion != "" {
			state, message = "congested", run.Congestion
		}
	}
	backlog := status.Backlog
	return part{"queue", []any{state, seconds(backlog.Lag()), nil, nil, nil, nil, backlog.Packs, backlog.Bytes}, message}
}

func loaderPart(status pipeline.Status) part {
	switch loader := status.Loader; {
	case loader == nil && status.Backlog.Packs > 0:
		return part{"loader", []any{"stopped"}, "the next import or run loads what is queued"}
	case loader == nil:
		return part{"loader", []any{"stopped"}, ""}
	case loader.Silent:
		return part{"loader", []any{"silent"}, unresponsive}
	case len(loader.Answer) > 0:
		return part{"loader", []any{"retrying"}, string(loader.Answer)}
	}
	return part{"loader", []any{"running"}, ""}
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()/100) / 10 }
