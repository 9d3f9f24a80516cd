package forensics

import (
	"context"
	"strings"
	"time"

	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// Finding is a row of the findings view.
type Finding struct {
	Time     time.Time  `ch:"ts" json:"ts"`
	EndedAt  *time.Time `ch:"ended_at" json:"ended_at"`
	Kind     string     `ch:"kind" json:"kind"`
	Severity string     `ch:"severity" json:"severity"`
	Summary  string     `ch:"summary" json:"summary"`
	Advice   string     `ch:"advice" json:"advice"`
	OnRally  bool       `ch:"on_rally" json:"-"`
}

// FindingsOn returns those about a rally of a thread, or about a trace. Any id may be empty.
func (in Investigator) FindingsOn(ctx context.Context, thread, rally, trace string) ([]Finding, error) {
	return in.findings(ctx, "own_findings", about(rally, trace), clickhouse.Params{"thread": thread, "rally": rally, "trace": trace})
}

// about is the scope of the findings on the parameters rally, with its thread, and trace. Either may be empty.
func about(rally, trace string) queries.Scope {
	scope := queries.Scope{Threads: "false", Traces: "false", Rallies: "false", Platform: "false"}
	if rally != "" {
		scope.Threads = "thread_id = {thread:String}"
		scope.Traces, scope.Rallies = "rally_id = {rally:String} AND "+scope.Threads, "rally_id = {rally:String}"
	}
	if trace != "" {
		scope.Traces += " OR trace_id = {trace:String}"
		scope.Rallies += " OR has(trace_ids, {trace:String})"
	}
	scope.Traces, scope.Rallies = "("+scope.Traces+")", "("+scope.Rallies+")"
	return scope
}

// FindingsIn returns what puts the findings of a scope in the place of queries.FindingsMark. Use it at once: it leaves out the kinds that have nothing to find.
func (in Investigator) FindingsIn(ctx context.Context, scope queries.Scope, params clickhouse.Params) (*strings.Replacer, error) {
	err := together(ctx, in.beforeFindings, func(ctx context.Context) error { return in.client.Scan(ctx, scope.Probe(), params, &scope.Empty) })
	return strings.NewReplacer(queries.FindingsMark, "("+scope.Findings()+")"), err
}

func (in Investigator) findings(ctx context.Context, query string, scope queries.Scope, params clickhouse.Params) (found []Finding, err error) {
	findings, err := in.FindingsIn(ctx, scope, params)
	if err == nil {
		err = in.client.Select(ctx, &found, findings.Replace(sql(query)), params)
	}
	return found, err
}
