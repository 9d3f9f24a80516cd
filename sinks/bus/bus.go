// Package bus is the durable queue, on NATS JetStream, between the readers of
// sources and the loader. It also keeps checkpoints and leases.
package bus

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	requestTimeout = 10 * time.Second
	reconnectWait  = 250 * time.Millisecond
	// pingEvery has a connection that stalls replaced after three times as long.
	pingEvery = 5 * time.Second
)

// Config says how to reach NATS.
type Config struct {
	// URL is nats:// or tls://, with a user and password or a token. Its query
	// may name files: creds, ca, and cert with key.
	URL string
	// Dial, if set, replaces the address in URL.
	Dial func(context.Context) (net.Conn, error)
	// Namespace sets this queue apart from others on the same server.
	Namespace string
}

// Bus is a connection to one queue.
type Bus struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	name   string
	stream jetstream.Stream
	state  jetstream.KeyValue
	// bucket is the stream behind state.
	bucket jetstream.Stream
}

// Connect creates the queue if need be. One that exists keeps the limits and
// replicas that its operator gave it.
func Connect(ctx context.Context, config Config) (*Bus, error) {
	servers, options, err := config.options(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(servers, options...)
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		err = fmt.Errorf("%w (add ?ca=FILE to the URL)", err)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	b := &Bus{conn: conn, name: "rallylog_" + config.Namespace}
	if err := b.prepare(ctx); err != nil {
		conn.Close()
		return nil, fmt.Errorf("prepare the queue (NATS needs JetStream and 1 GiB of storage): %w", err)
	}
	return b, nil
}

// Close ends the connection.
func (b *Bus) Close() { b.conn.Close() }

// Backlog is what the queue holds.
type Backlog struct {
	Packs, Bytes uint64
	// First is the sequence of the oldest pack that the views do not show yet, and Last that of the newest.
	First, Last uint64
	// Oldest is when that pack was queued, if there is one.
	Oldest time.Time
}

// Lag is how long the oldest pack has waited, or 0.
func (b Backlog) Lag() time.Duration {
	if b.Packs == 0 {
		return 0
	}
	return max(time.Since(b.Oldest), 0)
}

// Backlog asks the server what the queue holds. It may return ErrQueueGone.
func (b *Bus) Backlog(ctx context.Context) (Backlog, error) {
	info, err := b.same(ctx, b.stream)
	if err != nil {
		return Backlog{}, err
	}
	state := info.State
	return Backlog{Packs: state.Msgs, Bytes: state.Bytes, First: state.FirstSeq, Last: state.LastSeq, Oldest: state.FirstTime}, nil
}

func (c Config) options(ctx context.Context) (servers string, options []nats.Option, err error) {
	servers, query, _ := strings.Cut(c.URL, "?")
	for server := range strings.SplitSeq(servers, ",") {
		// The parser's own error would repeat the password.
		if parsed, err := url.Parse(strings.TrimSpace(server)); err != nil || parsed.Host == "" {
			return "", nil, errors.New("the NATS URL should look like nats://user:password@host:4222, with special characters percent-encoded")
		}
	}
	files, err := url.ParseQuery(query)
	if err != nil {
		return "", nil, fmt.Errorf("the NATS URL: %w", err)
	}
	// Nothing is buffered for a reconnect, so that a publish fails at once and its caller knows.
	options = []nats.Option{nats.Name("rallylog"), nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.PingInterval(pingEvery),
		nats.ReconnectBufSize(-1), nats.IgnoreAuthErrorAbort(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})}
	for key := range files {
		switch key {
		case "creds":
			options = append(options, nats.UserCredentials(files.Get(key)))
		case "ca":
			options = append(options, nats.RootCAs(files.Get(key)))
		case "cert", "key":
			options = append(options, nats.ClientCert(files.Get("cert"), files.Get("key")))
		default:
			return "", nil, fmt.Errorf("the NATS URL has the option %q; it takes creds, ca, cert and key", key)
		}
	}
	if c.Dial != nil {
		lasting := context.WithoutCancel(ctx)
		options = append(options, nats.SkipHostLookup(), nats.SetCustomDialer(dialer(func() (net.Conn, error) { return c.Dial(lasting) })))
	}
	return servers, options, nil
}

type dialer func() (net.Conn, error)

func (d dialer) Dial(_, _ string) (net.Conn, error) { return d() }
