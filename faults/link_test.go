package faults

import (
	"bytes"
	"context"
	"net"
	"sync/atomic"
	"testing"

	"rallylog/internal/testkit"
)

// endOfStream is the last byte of ClickHouse's answer to a statement that has succeeded.
const endOfStream = 5

// link is a way to a server that can also be made to misbehave at a chosen moment.
type link struct {
	*testkit.Link
	t testing.TB
	// opened numbers the connections. Those up to stalled carry nothing more, but stay open.
	opened, stalled atomic.Int64
	armed           atomic.Pointer[trap]
}

// trap springs once, on a statement that holds text, or on the reply that it has succeeded.
type trap struct {
	text    string
	onReply bool
	// spare is how many such statements pass first.
	spare atomic.Int64
	// spring holds the bytes back while it runs, and returns whether they then pass.
	spring func() bool
	sprung atomic.Bool
}

func newLink(t testing.TB, dial func(context.Context) (net.Conn, error)) *link {
	l := &link{t: t}
	l.Link = testkit.NewLinkTo(t, dial, l.meddle)
	return l
}

func (l *link) meddle() func(fromClient bool, piece []byte) bool {
	number := l.opened.Add(1)
	var awaiting atomic.Pointer[trap]
	return func(fromClient bool, piece []byte) bool {
		if number <= l.stalled.Load() {
			<-l.t.Context().Done()
			return false
		}
		caught := l.armed.Load()
		switch {
		case !fromClient && piece[len(piece)-1] == endOfStream:
			caught = awaiting.Swap(nil)
		case !fromClient || caught == nil || !bytes.Contains(piece, []byte(caught.text)) || caught.spare.Add(-1) >= 0:
			return true
		case caught.onReply:
			awaiting.Store(caught)
			return true
		}
		if caught == nil || caught.sprung.Swap(true) {
			return true
		}
		return caught.spring()
	}
}

// stall silences every open connection for good, as a firewall that has forgotten them does.
func (l *link) stall() { l.stalled.Store(l.opened.Load()) }

// catch arms the trap, calls bait, and returns once the trap has sprung.
func (l *link) catch(t *trap, bait func()) {
	l.t.Helper()
	l.armed.Store(t)
	defer l.armed.Store(nil)
	bait()
	await(l.t, "a statement with "+t.text, t.sprung.Load)
}
