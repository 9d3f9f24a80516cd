package testkit

import (
	"context"
	"net"
	"sync"
	"testing"
)

// Link is a TCP relay in front of a server, which a test can cut.
type Link struct {
	// Address is where clients connect.
	Address string

	mu      sync.Mutex
	down    bool
	open    map[net.Conn]bool
	most    int
	meddler Meddler
}

// Meddler is called once for each connection.
// Its result sees each piece before it passes. That may block, to stall the piece, or return false, to cut the connection instead.
type Meddler func() func(fromClient bool, piece []byte) bool

// NewLink relays to a loopback address.
func NewLink(t testing.TB, target string) *Link {
	return NewLinkTo(t, func(context.Context) (net.Conn, error) { return net.Dial("tcp", target) }, nil)
}

// NewLinkTo relays to wherever dial leads. The meddler may be nil.
func NewLinkTo(t testing.TB, dial func(context.Context) (net.Conn, error), meddler Meddler) *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	l := &Link{Address: listener.Addr().String(), open: map[net.Conn]bool{}, meddler: meddler}
	t.Cleanup(func() { listener.Close(); l.SetDown(true) })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(t.Context(), client, dial)
		}
	}()
	return l
}

// SetDown drops every connection and each new one, or ends that.
func (l *Link) SetDown(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down = down; down {
		for conn := range l.open {
			conn.Close()
		}
	}
}

// MostOpen returns the most connections that were open at once.
func (l *Link) MostOpen() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.most
}

func (l *Link) track(conn net.Conn, open bool) (admitted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if open && !l.down {
		l.open[conn] = true
		l.most = max(l.most, len(l.open))
		return true
	}
	delete(l.open, conn)
	conn.Close()
	return false
}

func (l *Link) relay(ctx context.Context, client net.Conn, dial func(context.Context) (net.Conn, error)) {
	if !l.track(client, true) {
		return
	}
	defer l.track(client, false)
	server, err := dial(ctx)
	if err != nil {
		return
	}
	defer server.Close()
	passes := func(bool, []byte) bool { return true }
	if l.meddler != nil {
		passes = l.meddler()
	}
	pump := func(to, from net.Conn) {
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil || !passes(from == client, buffer[:n]) {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
	go func() { pump(client, server); client.Close() }()
	pump(server, client)
}
