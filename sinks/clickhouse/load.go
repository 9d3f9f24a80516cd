package clickhouse

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"rallylog/sinks/pack"
)

const (
	// laneRows is how many rows a load takes before it opens another connection.
	laneRows = 20_000
	// maxLanes holds for large machines. Each lane keeps two of the server's cores busy.
	maxLanes = 4
)

// Load streams the packs of one round into the stored tables. The server
// gathers them into large parts.
type Load struct {
	client *Client
	round  uint64
	ctx    context.Context
	group  *errgroup.Group
	feeds  map[string]*feed
}

// feed is the way into one table.
type feed struct {
	blocks      chan piece
	rows, lanes int
}

// piece is a block, and what to call once its memory is free.
type piece struct {
	pack.Block
	release func()
}

// NewLoad starts a load. Every row that it writes carries round.
func (c *Client) NewLoad(ctx context.Context, round uint64) *Load {
	group, ctx := errgroup.WithContext(ctx)
	return &Load{client: c, round: round, ctx: ctx, group: group, feeds: map[string]*feed{}}
}

// Add takes over p. It returns false if the load has failed, and then Finish tells why.
func (l *Load) Add(p *pack.Pack) bool {
	// Only the events are worth their memory's reuse.
	return l.feed(pack.RejectTable, piece{p.Rejects.Clone(), func() {}}) &&
		l.feed(pack.SpanTable, piece{p.Spans.Clone(), func() {}}) &&
		l.feed(pack.EventTable, piece{p.Events, p.Release})
}

func (l *Load) feed(table pack.Table, block piece) bool {
	if block.Rows == 0 {
		return true
	}
	f := l.feeds[table.Name]
	if f == nil {
		f = &feed{blocks: make(chan piece, maxLanes)}
		l.feeds[table.Name] = f
	}
	if f.rows >= f.lanes*laneRows && f.lanes < min(maxLanes, max(1, runtime.NumCPU()/2)) {
		f.lanes++
		l.group.Go(func() error {
			if err := l.client.insert(l.ctx, table, l.round, f.blocks); err != nil {
				return fmt.Errorf("insert into %s: %w", table.Name, err)
			}
			return nil
		})
	}
	f.rows += block.Rows
	select {
	case f.blocks <- block:
		return true
	case <-l.ctx.Done():
		return false
	}
}

// Finish returns once every row is synced to disk.
func (l *Load) Finish() error {
	cause := context.Cause(l.ctx)
	for _, f := range l.feeds {
		close(f.blocks)
	}
	if err := l.group.Wait(); err != nil {
		return err
	}
	return cause
}
