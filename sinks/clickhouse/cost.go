package clickhouse

import (
	"context"
	"time"

	chgo "github.com/ClickHouse/clickhouse-go/v2"
)

// Cost is what statements took of the server. Only the native protocol reports it.
type Cost struct {
	CPU      time.Duration
	RowsRead uint64
	// RowsWritten may stay 0 although some were.
	RowsWritten uint64
}

// Meter returns a context whose statements, run one at a time, add to the cost.
func (c *Cost) Meter(ctx context.Context) context.Context {
	return chgo.Context(ctx, chgo.WithProgress(func(p *chgo.Progress) { c.RowsRead, c.RowsWritten = c.RowsRead+p.Rows, c.RowsWritten+p.WroteRows }),
		chgo.WithProfileEvents(func(events []chgo.ProfileEvent) {
			for _, event := range events {
				if wholeQuery := event.ThreadID == 0; wholeQuery && (event.Name == "UserTimeMicroseconds" || event.Name == "SystemTimeMicroseconds") {
					c.CPU += time.Duration(event.Value) * time.Microsecond
				}
			}
		}))
}
