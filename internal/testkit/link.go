package testkit

import (
	"io"
	"net"
	"sync"
	"testing"
)

// Link is a TCP relay in front of a server, which a test can cut.
type Link struct {
	// Address is where clients connect.
	Address string

	mu   sync.Mutex
	down bool
	open map[net.Conn]bool
	most int
}

// NewLink relays to a loopback address.
func NewLink(t testing.TB, target string) *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	l := &Link{Address: listener.Addr().String(), open: map[net.Conn]bool{}}
	t.Cleanup(func() { listener.Close(); l.SetDown(true) })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(client, target)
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

func (l *Link) relay(client net.Conn, target string) {
	if !l.track(client, true) {
		return
	}
	defer l.track(client, false)
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server); client.Close() }()
	_, _ = io.Copy(server, client)
}
