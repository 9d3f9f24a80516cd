// Package push receives logs over HTTP: from Logpush, Tail Workers,
// fly-log-shipper and PostHog's webhook.
package push

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"rallylog/ingest"
	"rallylog/internal/endpoint"
)

const (
	// DefaultListen is apart from the address of /metrics, so that either can be exposed alone.
	DefaultListen = "127.0.0.1:8687"
	// DefaultMaxMiB is the largest batch that Logpush sends.
	DefaultMaxMiB = 1024
	// Path is where senders post.
	Path = "/ingest"

	minToken    = 16
	idleTimeout = 2 * time.Minute
)

// Config is the [push] section.
type Config struct {
	Listen string `toml:"listen"`
	endpoint.TLS
	// MaxMiB limits a request's body, both as sent and decompressed.
	MaxMiB uint32 `toml:"max_mib"`

	Token string `toml:"-"`
}

// Collector serves the endpoint on an address of its own.
type Collector struct{ cfg Config }

// New returns the collector.
func New(cfg Config) *Collector {
	cfg.Listen, cfg.MaxMiB = cmp.Or(cfg.Listen, DefaultListen), cmp.Or(cfg.MaxMiB, DefaultMaxMiB)
	return &Collector{cfg}
}

// Name implements ingest.Collector.
func (*Collector) Name() string { return "push" }

func (c *Collector) listen(ctx context.Context) (net.Listener, error) {
	if len(c.cfg.Token) < minToken {
		return nil, fmt.Errorf("set RALLYLOG_PUSH_TOKEN to a secret of %d characters or more, such as the output of `openssl rand -hex 32`", minToken)
	}
	return c.cfg.TLS.Listen(ctx, c.cfg.Listen, "under [push]")
}

// Check passes if the address is free, or if rallylog is already serving on it.
func (c *Collector) Check(ctx context.Context) error {
	listener, err := c.listen(ctx)
	if err == nil {
		return listener.Close()
	}
	if _, taken := errors.AsType[*net.OpError](err); taken && c.alreadyServed(ctx) {
		return nil
	}
	return err
}

// alreadyServed sends no token, since anything may be listening, and so need not trust it.
func (c *Collector) alreadyServed(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.cfg.Scheme()+c.cfg.Listen+Path, nil)
	if err != nil {
		return false
	}
	resp, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}).RoundTrip(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.Header.Get("WWW-Authenticate") == challenge
}

// Run implements ingest.Collector.
func (c *Collector) Run(ctx context.Context, env *ingest.Env) error {
	listener, err := c.listen(ctx)
	if err != nil {
		return err
	}
	h := newHandler(c.cfg, env)
	mux := http.NewServeMux()
	mux.Handle("POST "+Path, h)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: readTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout, ErrorLog: endpoint.Silent}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	for {
		if env.Out.Congested() == nil {
			env.CaughtUp(time.Now())
		}
		select {
		case err := <-failed:
			return err
		case <-time.After(time.Second):
		case <-ctx.Done():
			draining, cancel := ingest.Draining(ctx)
			defer cancel()
			// A request that is cut off gets no 2xx, so its sender tries again.
			_ = server.Shutdown(draining)
			return h.coverage.report()
		}
	}
}
