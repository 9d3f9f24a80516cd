package clickhouse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	chgo "github.com/ClickHouse/clickhouse-go/v2"
)

// longestStatement stands for no limit.
const longestStatement = 24 * time.Hour

// driverOptions replaces the driver's ReadTimeout, which bounds a whole statement
// however busy it is, and no write at all, by a limit on silence.
func (t target) driverOptions() *chgo.Options {
	options := t.Options
	options.DialContext, options.ReadTimeout = t.dial, longestStatement
	return &options
}

func (t target) dial(ctx context.Context, address string) (conn net.Conn, err error) {
	if t.embedded {
		conn, err = t.DialContext(ctx, address)
	} else {
		conn, err = (&net.Dialer{Timeout: t.DialTimeout}).DialContext(ctx, "tcp", address)
	}
	if err != nil {
		return nil, err
	}
	watched := &watchedConn{Conn: conn, limit: t.ReadTimeout}
	if t.Protocol == chgo.HTTP { // net/http adds TLS, and heeds contexts.
		return watched, nil
	}
	watched.answered = context.AfterFunc(ctx, func() { watched.Close() })
	if t.TLS == nil {
		return watched, nil
	}
	config := t.TLS.Clone()
	host, _, _ := net.SplitHostPort(address)
	config.ServerName = cmp.Or(config.ServerName, host)
	secure := tls.Client(watched, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return secure, nil
}

// watchedConn closes itself when a read or write has waited for limit, with no byte moving either way.
type watchedConn struct {
	net.Conn
	limit time.Duration
	// answered, if set, is called after the first read. Until then the dial's context may
	// close the connection, since the driver's handshake does not heed it.
	answered func() bool

	mu      sync.Mutex
	timer   *time.Timer
	waiting int
	stalled error
}

func (c *watchedConn) Read(p []byte) (int, error) {
	if c.answered != nil {
		defer c.answered()
		c.answered = nil
	}
	return c.watch(c.Conn.Read, p)
}

func (c *watchedConn) Write(p []byte) (int, error) { return c.watch(c.Conn.Write, p) }

func (c *watchedConn) watch(move func([]byte) (int, error), p []byte) (int, error) {
	if err := c.count(1); err != nil {
		return 0, err
	}
	n, err := move(p)
	return n, cmp.Or(c.count(-1), err)
}

// count notes that a wait has begun or ended, and returns an error once one has been too long.
func (c *watchedConn) count(change int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch c.waiting += change; {
	case c.timer == nil:
		c.timer = time.AfterFunc(c.limit, c.giveUp)
	case c.waiting > 0:
		c.timer.Reset(c.limit)
	default:
		c.timer.Stop()
	}
	return c.stalled
}

func (c *watchedConn) giveUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalled = fmt.Errorf("ClickHouse at %s was silent for %s (read_timeout in the URL sets another limit)", c.RemoteAddr(), c.limit)
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // What is unsent must not reach the server after all.
	}
	c.Close()
}

// SyscallConn lets the driver see that a pooled connection has died.
func (c *watchedConn) SyscallConn() (syscall.RawConn, error) {
	if raw, ok := c.Conn.(syscall.Conn); ok {
		return raw.SyscallConn()
	}
	return nil, errors.ErrUnsupported
}
