package desk

import (
	"context"
	"sync"
	"time"

	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

const (
	// copyLasts is how long a copy of the findings still serves once new data has come.
	copyLasts = 10 * time.Second
	// copyTimeout bounds a copy, which goes on when the question that began it is withdrawn.
	copyTimeout = 5 * time.Minute
)

// findingsCopy spares each question the second that the findings view takes. It is
// a temporary table that hides the view, so a client that has lost it still answers rightly.
type findingsCopy struct {
	mu      sync.Mutex
	client  *clickhouse.Client
	kinds   string
	round   uint64
	takenAt time.Time
}

// KeepFindings is for a desk that will ask about findings more than once.
// It does nothing on an outside server, where a reader may make no table.
func (d *Desk) KeepFindings() {
	if !d.store.Shared() {
		d.copy = new(findingsCopy)
	}
}

// findings returns a client whose findings include the library's kinds.
func (d *Desk) findings(ctx context.Context) (*clickhouse.Client, error) {
	kinds, hasFolder, err := d.Library.Kinds()
	if err != nil {
		return nil, err
	}
	// On an outside server, someone else's kinds stay for a reader who has none.
	if hasFolder || !d.store.Shared() {
		if err := d.store.DefineFindings(ctx, d.reader, kinds); err != nil {
			return nil, err
		}
	}
	if d.copy == nil {
		return d.reader, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), copyTimeout)
	defer cancel()
	return d.copy.refresh(ctx, d.reader, queries.Union(kinds))
}

func (c *findingsCopy) refresh(ctx context.Context, reader *clickhouse.Client, kinds string) (_ *clickhouse.Client, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client == nil {
		if c.client, err = reader.OneConnection(ctx); err != nil {
			return nil, err
		}
	}
	var round uint64
	var exists bool
	if err := c.client.Scan(ctx, "SELECT max(settled), (SELECT count() FROM system.tables WHERE is_temporary) > 0 FROM rounds", nil, &round, &exists); err != nil {
		return nil, err
	}
	if exists && kinds == c.kinds && (round == c.round || time.Since(c.takenAt) < copyLasts) {
		return c.client, nil
	}
	for _, statement := range []string{"DROP TEMPORARY TABLE IF EXISTS findings", "CREATE TEMPORARY TABLE findings AS SELECT * FROM " + reader.Login().Database + ".findings"} {
		if err := c.client.Exec(ctx, statement, nil); err != nil {
			c.client.Close() // It may hold a part of the copy.
			c.client = nil
			return nil, err
		}
	}
	c.kinds, c.round, c.takenAt = kinds, round, time.Now()
	return c.client, nil
}
