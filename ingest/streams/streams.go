// Package streams follows each thread's Durable Stream.
package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	// DefaultPrefix and a thread's id name its stream.
	DefaultPrefix = "arbe-thread-"
	// DefaultConnections bounds the requests in flight, long polls included.
	DefaultConnections = 512
	// DefaultActiveFor is how long after its last entry a thread is long-polled.
	DefaultActiveFor = 5 * time.Minute
	// DefaultIdleCheck is the longest pause between two checks of a thread.
	DefaultIdleCheck = 5 * time.Minute
	// DefaultChecksPerSecond bounds the routine checks of all threads together.
	DefaultChecksPerSecond = 50
	// DefaultDiscoverEvery is the pause between two listings of the threads.
	DefaultDiscoverEvery = 5 * time.Second
)

// The places that threads can be listed from.
const (
	FromPostgres = "postgres"
	FromAPI      = "api"
)

// Config is the [streams] section.
type Config struct {
	URL    string `toml:"url"`
	Prefix string `toml:"prefix"`
	// Proxy reads through arbe's API instead of the stream server.
	Proxy   bool   `toml:"proxy"`
	ArbeURL string `toml:"arbe_url"`
	// Discover is FromPostgres, FromAPI, or empty to follow only Threads.
	Discover        string          `toml:"discover"`
	Threads         []string        `toml:"threads"`
	DiscoverEvery   ingest.Duration `toml:"discover_every"`
	Connections     uint16          `toml:"connections"`
	ActiveFor       ingest.Duration `toml:"active_for"`
	IdleCheck       ingest.Duration `toml:"idle_check"`
	ChecksPerSecond uint16          `toml:"checks_per_second"`

	// Secret is for the stream server, and ArbeToken for arbe's API.
	Secret    string `toml:"-"`
	ArbeToken string `toml:"-"`
	// Postgres serves FromPostgres.
	Postgres Directory `toml:"-"`
}

// Validate returns what is wrong with the section.
func (c Config) Validate() error {
	switch {
	case c.Discover != "" && c.Discover != FromPostgres && c.Discover != FromAPI:
		return fmt.Errorf("discover is %q or %q", FromPostgres, FromAPI)
	case c.Discover == "" && len(c.Threads) == 0:
		return fmt.Errorf("streams cannot be listed: set discover = %q, or name them in threads", FromPostgres)
	case c.ArbeURL == "" && (c.Proxy || c.Discover == FromAPI):
		return errors.New("set arbe_url to the address of arbe's API")
	case c.Connections == 1:
		return errors.New("connections is at least 2")
	}
	return nil
}

// Collector backfills every thread, long-polls the active ones, and checks the rest ever more rarely.
type Collector struct {
	cfg       Config
	server    *server
	directory Directory

	mu sync.Mutex
	// hints holds the threads that other sources have named, and whether each is urgent.
	hints  map[string]bool
	hinted chan struct{}
}

// New returns the collector.
func New(cfg Config) *Collector {
	cfg.Connections = cmp.Or(cfg.Connections, DefaultConnections)
	c := &Collector{cfg: cfg, server: newServer(cfg), hints: map[string]bool{}, hinted: make(chan struct{}, 1)}
	switch cfg.Discover {
	case FromPostgres:
		c.directory = cfg.Postgres
	case FromAPI:
		c.directory = newAPIDirectory(cfg)
	}
	return c
}

// Name implements ingest.Collector.
func (*Collector) Name() string { return "streams" }

// Observe wakes a thread that a gate line or a charge names, or whose row has
// changed. Other log lines do not count: our own reads through the proxy cause some.
func (c *Collector) Observe(e *normalize.Event) {
	if len(e.Thread) == 0 {
		return
	}
	urgent := (e.Kind == "dispatch.gate" || e.Kind == "charge") &&
		time.Since(time.UnixMilli(e.Time)) < c.cfg.ActiveFor.Or(DefaultActiveFor)
	if !urgent && e.Source != normalize.Postgres {
		return
	}
	c.mu.Lock()
	c.hints[string(e.Thread)] = urgent || c.hints[string(e.Thread)]
	c.mu.Unlock()
	select {
	case c.hinted <- struct{}{}:
	default:
	}
}

func (c *Collector) takeHints() map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	hints := c.hints
	c.hints = map[string]bool{}
	return hints
}

// Run implements ingest.Collector.
func (c *Collector) Run(ctx context.Context, env *ingest.Env) error {
	if err := c.server.missing; err != nil {
		return err
	}
	defer c.server.client.CloseIdleConnections()
	cursors, err := ingest.LoadMarks[cursor](ctx, env, "streams")
	if err != nil {
		return err
	}
	return cursors.CommitDuring(ctx, newScheduler(c, env, cursors).run)
}

// checkedThreads is how many threads Check tries before it blames the address.
const checkedThreads = 20

// Check lists the threads, and looks for the stream of one.
func (c *Collector) Check(ctx context.Context) error {
	if err := c.server.missing; err != nil {
		return err
	}
	defer c.server.client.CloseIdleConnections()
	threads := c.cfg.Threads
	if c.directory != nil {
		defer c.directory.Close()
		listed, err := c.directory.Threads(ctx)
		if err != nil {
			return fmt.Errorf("list threads: %w", err)
		}
		threads = append(listed, threads...)
	}
	err := errors.New("found no threads: name one in `threads`, or check whose threads the credentials can see")
	for _, thread := range threads[:min(len(threads), checkedThreads)] {
		_, err = c.server.read(ctx, request{thread: thread, offset: offsetNow})
		if status := ingest.Refused(err).Status; status != http.StatusNotFound && status != http.StatusGone {
			break
		}
	}
	return err
}
