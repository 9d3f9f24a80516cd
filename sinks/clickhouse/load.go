package clickhouse

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/ClickHouse/ch-go"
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

// Insert writes one block, and returns once it is synced to disk.
func (c *Client) Insert(ctx context.Context, table pack.Table, round uint64, block pack.Block) error {
	load := c.NewLoad(ctx, round)
	load.feed(table, piece{block, func() {}})
	return load.Finish()
}

// valueErrors are ClickHouse's codes for a value that it cannot parse, convert, hold or allow.
var valueErrors = []int32{6, 26, 27, 38, 41, 69, 70, 72, 117, 128, 131, 153, 321, 349, 395, 407, 469}

// Refused reports whether an insert failed for what its rows hold, and not for the server's own state.
func Refused(err error) bool {
	code := errorCode(err)
	if exception, ok := ch.AsException(err); ok {
		code = int32(exception.Code)
	}
	return slices.Contains(valueErrors, code)
}
