package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"rallylog/ingest/files"
	"rallylog/internal/moment"
	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/normalize"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// listedAtMost bounds each list in the summary.
const listedAtMost = 10

// rejectSampler remembers the first few rejects that pass through it.
type rejectSampler struct {
	normalize.Sink
	mu    sync.Mutex
	first []string
}

func (s *rejectSampler) Reject(r *normalize.Reject) error {
	s.mu.Lock()
	if len(s.first) < listedAtMost {
		s.first = append(s.first, output.Line(r.Origin+": "+r.Reason))
	}
	s.mu.Unlock()
	return s.Sink.Reject(r)
}

// summarize says what an import read and how well it joined, and returns its exit code.
func (a *app) summarize(ctx context.Context, store *pipeline.Store, results []files.Result, firstRejects []string, took time.Duration) error {
	events, inputs := map[string]int64{}, map[string]int{}
	var total, rejects int64
	var notes, failures []string
	since, until := moment.Latest, moment.Earliest
	for _, result := range results {
		tally := result.Tally
		for source, n := range tally.Events {
			events[string(source)] += n
			inputs[string(source)]++
			total += n
		}
		if rejects += tally.Rejects; tally.Until > 0 {
			since = time.UnixMilli(min(since.UnixMilli(), tally.Since))
			until = time.UnixMilli(max(until.UnixMilli(), tally.Until+1))
		}
		for _, note := range tally.Notes {
			notes = append(notes, output.Line(result.Path)+": "+note)
		}
		if result.Err != nil {
			failures = append(failures, output.Line(result.Path)+": "+result.Err.Error())
		}
	}

	a.sayf("Imported %s from %s in %.1f s.", output.Count(total, "event"), output.Count(len(results)-len(failures), "file"), took.Seconds())
	for _, source := range sources {
		if events[source] > 0 {
			a.sayf("  %-9s %18s  in %s", source, output.Count(events[source], "event"), output.Count(inputs[source], "file"))
		}
	}
	if total > events[string(normalize.Tether)] { // Only arbe's sources join.
		if err := a.sayJoins(ctx, store, since, until); err != nil {
			return err
		}
	}
	a.sayList("Notes:", notes, len(notes))
	a.sayList(fmt.Sprintf("Rejected %s; `rallylog rejects list` has the text:", output.Count(rejects, "record")), firstRejects, int(rejects))
	a.sayList(fmt.Sprintf("Could not read %s:", output.Count(len(failures), "file")), failures, len(failures))
	switch {
	case len(failures) > 0:
		return exitError
	case rejects > 0:
		return exitRejects
	}
	a.sayf("Nothing was rejected.")
	return nil
}

func (a *app) sayList(title string, items []string, total int) {
	if total == 0 {
		return
	}
	a.sayf("%s", title)
	if !a.verbose {
		items = items[:min(len(items), listedAtMost)]
	}
	for _, item := range slices.Sorted(slices.Values(items)) {
		a.sayf("  %s", item)
	}
	if total > len(items) {
		a.sayf("  and %d more", total-len(items))
	}
}

func (a *app) sayJoins(ctx context.Context, store *pipeline.Store, since, until time.Time) error {
	client, err := store.Reader(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	var gates, unknown, lines, unlinked, traces, stream, logs, ledger, posthog uint64
	err = client.Scan(ctx, queries.BuiltIn("join_health").SQL, clickhouse.Params{"since": since, "until": until},
		&gates, &unknown, &lines, &unlinked, &traces, &stream, &logs, &ledger, &posthog)
	if err != nil {
		return err
	}
	a.sayf("How the sources join, from %s to %s:", since.UTC().Format(time.RFC3339), until.UTC().Format(time.RFC3339))
	a.sayf("  %s, of %s", output.Count(unknown, "unknown verdict"), output.Count(gates, "gate line"))
	a.sayf("  %s, of %s", output.Count(unlinked, "unlinked line"), output.Count(lines, "gate or turn line"))
	a.sayf("  %s seen in only one source, of %s (stream %d, wrangler %d, ledger %d, posthog %d)",
		output.Count(stream+logs+ledger+posthog, "trace"), output.Count(traces, "trace"), stream, logs, ledger, posthog)
	return nil
}
