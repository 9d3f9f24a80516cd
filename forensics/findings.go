package forensics

import (
	"context"
	"time"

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
}

// FindingsOn returns those about a rally of a thread, or about a trace. Any id may be empty.
func (in Investigator) FindingsOn(ctx context.Context, thread, rally, trace string) ([]Finding, error) {
	return in.findings(ctx, "own_findings", clickhouse.Params{"thread": thread, "rally": rally, "trace": trace})
}

func (in Investigator) findings(ctx context.Context, query string, params clickhouse.Params) (found []Finding, err error) {
	client, err := in.forFindings(ctx)
	if err == nil {
		err = client.Select(ctx, &found, sql(query), params)
	}
	return found, err
}
