package forensics

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"rallylog/internal/output"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

const reportedThreads = 20

// report is a Markdown document, or a section of one. Whatever comes from the store goes in through a table, or output.Markdown.
type report struct {
	bytes.Buffer
	client *clickhouse.Client
	period clickhouse.Params
	found  *strings.Replacer
}

// Report returns an incident report on a period, in Markdown.
func (in Investigator) Report(ctx context.Context, since, until time.Time) (string, error) {
	earlier := since.Add(-until.Sub(since))
	r := &report{client: in.client, period: clickhouse.Params{"since": since, "until": until, "earlier": earlier, "thread": ""}}
	stamp := func(at time.Time) string { return at.UTC().Format(time.RFC3339) }
	fmt.Fprintf(r, "# Incident report\n\nFrom %s to %s, against the period from %s.\n", stamp(since), stamp(until), stamp(earlier))
	first, _, err := in.Extent(ctx)
	if err != nil {
		return "", err
	}
	if first.After(earlier) {
		fmt.Fprintf(r, "The store begins only at %s, so what came before is undercounted.\n", stamp(first))
	}
	scope := queries.Scope{Since: "{earlier:DateTime64(3, 'UTC')}", Until: queries.UntilParam, Lasting: true}
	if r.found, err = in.FindingsIn(ctx, scope, r.period); err != nil {
		return "", err
	}
	var parts []*report
	var tasks []func(context.Context) error
	for _, section := range []struct {
		title string
		write func(*report, context.Context) error
	}{
		{"What changed", table(sql("report_changes"), "NULL is unknown: no record, and no source that covers the time.")},
		{"Findings", (*report).findings},
		{"Threads affected", (*report).threads},
		{"Money", table(queries.BuiltIn("ledger_vs_posthog").SQL, "Each trace's ledger rows, against its PostHog events.")},
		{"Blind spots", table(queries.BuiltIn("blind_spots").SQL, "What is missing from these times proves nothing. An imported file covers only its first record to its last.")},
	} {
		part := &report{client: r.client, period: r.period, found: r.found}
		fmt.Fprintf(part, "\n## %s\n\n", section.title)
		parts, tasks = append(parts, part), append(tasks, func(ctx context.Context) error { return section.write(part, ctx) })
	}
	if err := together(ctx, tasks...); err != nil {
		return "", err
	}
	for _, part := range parts {
		r.Write(part.Bytes())
	}
	return r.String(), nil
}

func table(statement, note string) func(*report, context.Context) error {
	return func(r *report, ctx context.Context) error {
		rows, err := r.client.Query(ctx, statement, r.period)
		if err != nil {
			return err
		}
		var table strings.Builder
		if err := output.Rows(&table, "markdown", rows); err != nil {
			return err
		}
		if strings.Count(table.String(), "\n") <= 2 {
			r.WriteString("None.\n")
		} else {
			fmt.Fprintf(r, "%s\n\n%s", note, &table)
		}
		return nil
	}
}

func (r *report) findings(ctx context.Context) error {
	var kinds []struct {
		Kind         string    `ch:"kind"`
		Severity     string    `ch:"gravity"`
		Times        uint64    `ch:"times"`
		TimesBefore  uint64    `ch:"times_before"`
		Healed       uint64    `ch:"healed"`
		First        time.Time `ch:"first_at"`
		Last         time.Time `ch:"last_at"`
		Threads      uint64    `ch:"threads"`
		Example      string    `ch:"example"`
		ExampleRally string    `ch:"example_rally"`
		Advice       string    `ch:"what_to_do"`
	}
	if err := r.client.Select(ctx, &kinds, r.found.Replace(sql("report_findings")), r.period); err != nil {
		return err
	}
	if len(kinds) == 0 {
		r.WriteString("None, in this period or the one before.\n")
		return nil
	}
	table, err := output.New(r, "markdown", "Kind", "Severity", "Before", "During", "Healed", "Threads", "First", "Last")
	if err != nil {
		return err
	}
	var details strings.Builder
	for _, k := range kinds {
		var first, last any = "", ""
		if k.Times > 0 {
			first, last = k.First, k.Last
			fmt.Fprintf(&details, "\n### %s\n\nFirst: %s%s\n", output.Markdown(k.Kind), output.Markdown(k.Example), unless(k.ExampleRally == "", " (rally "+output.Markdown(k.ExampleRally)+")"))
			details.WriteString(unless(k.Advice == "", "\nAdvice: "+output.Markdown(k.Advice)+"\n"))
		}
		err = errors.Join(err, table.Row(k.Kind, k.Severity, k.TimesBefore, k.Times, k.Healed, k.Threads, first, last))
	}
	err = errors.Join(err, table.Close())
	r.WriteString(details.String())
	return err
}

func (r *report) threads(ctx context.Context) error {
	var threads []struct {
		ID      string           `ch:"thread_id"`
		Name    string           `ch:"name"`
		House   string           `ch:"house"`
		Times   uint64           `ch:"times"`
		Rallies uint64           `ch:"rallies"`
		Cost    *decimal.Decimal `ch:"usd"`
		Kinds   []string         `ch:"kinds"`
	}
	if err := r.client.Select(ctx, &threads, r.found.Replace(sql("report_threads")), r.period); err != nil {
		return err
	}
	if len(threads) == 0 {
		r.WriteString("None.\n")
		return nil
	}
	var rallies uint64
	var cost decimal.Decimal
	for _, t := range threads {
		if rallies += t.Rallies; t.Cost != nil {
			cost = cost.Add(*t.Cost)
		}
	}
	fmt.Fprintf(r, "%s and %s have findings. Those rallies are known to have cost \\$%s.%s\n\n", output.Count(len(threads), "thread"), output.Count(rallies, "rally"), cost,
		unless(len(threads) <= reportedThreads, fmt.Sprintf(" These %d threads have the most.", reportedThreads)))
	table, err := output.New(r, "markdown", "Thread", "Name", "House", "Findings", "Rallies", "Their cost (USD)", "Kinds")
	if err != nil {
		return err
	}
	for _, t := range threads[:min(len(threads), reportedThreads)] {
		err = errors.Join(err, table.Row(t.ID, t.Name, t.House, t.Times, t.Rallies, t.Cost, strings.Join(t.Kinds, ", ")))
	}
	return errors.Join(err, table.Close())
}
