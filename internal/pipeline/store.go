// Package pipeline joins the stages: it finds the queue and the store, embedded
// or not, and moves packs from the one into the views of the other.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/zeebo/xxh3"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"rallylog/internal/services"
	"rallylog/queries"
	"rallylog/sinks/bus"
	"rallylog/sinks/clickhouse"
)

// Patience is how long a command that someone waits for keeps trying a server that fails.
const Patience = 30 * time.Second

// Options say where the data is.
type Options struct {
	// DataDir holds whichever services are embedded.
	DataDir string
	// ClickHouseURL and NATSURL, if set, replace an embedded service.
	ClickHouseURL, NATSURL string
	// Notices gets progress that a person should see.
	Notices io.Writer
	Log     *zap.Logger
}

// Store is a queue and the ClickHouse that it feeds. It connects, and starts
// embedded services, only as they are needed.
type Store struct {
	options Options
	dir     *services.Dir
}

// Open prepares the data directory, unless both services are outside.
func Open(options Options) (store *Store, err error) {
	store = &Store{options: options}
	if options.ClickHouseURL == "" || options.NATSURL == "" {
		store.dir, err = services.Open(options.DataDir, options.Notices)
	}
	return store, err
}

// Close lets the embedded services stop.
func (s *Store) Close() {
	if s.dir != nil {
		s.dir.Close()
	}
}

// Shared reports whether ClickHouse is an outside one, which other people may use too.
func (s *Store) Shared() bool { return s.options.ClickHouseURL != "" }

// Reader returns a read-only session on the views.
func (s *Store) Reader(ctx context.Context) (*clickhouse.Client, error) {
	return s.reader(ctx, services.ClickHouseNative)
}

// Exporter is a Reader that can also Export.
func (s *Store) Exporter(ctx context.Context) (*clickhouse.Client, error) {
	return s.reader(ctx, services.ClickHouseHTTP)
}

func (s *Store) reader(ctx context.Context, port services.Port) (reader *clickhouse.Client, _ error) {
	if s.options.ClickHouseURL != "" {
		return clickhouse.OpenReader(ctx, clickhouse.Config{URL: s.options.ClickHouseURL})
	}
	// The queue and the store are asked side by side, since someone waits for the first row.
	config := s.embedded(services.AnalystUser, s.dir.Analyst, port)
	var current bool
	var group errgroup.Group
	group.Go(func() (err error) {
		if reader, err = clickhouse.OpenReader(ctx, config); err == nil {
			current, err = reader.Current(ctx, queries.Views())
		} else if errors.Is(err, clickhouse.ErrEmpty) {
			return nil
		}
		return err
	})
	var abandoned bool
	queue, err := s.Queue(ctx)
	if err == nil {
		defer queue.Close()
		abandoned, err = queue.Abandoned(ctx)
	}
	if err = errors.Join(err, group.Wait()); err == nil && (abandoned || !current) {
		// This creates or upgrades the store, and loads what a killed command left in its queue.
		intake := s.newIntake(ctx, queue, Patience)
		defer intake.Close()
		err = intake.Settle(ctx)
	}
	switch {
	case err != nil && reader != nil:
		reader.Close()
	case err == nil && reader == nil:
		return clickhouse.OpenReader(ctx, config)
	}
	return reader, err
}

// Migrate creates or upgrades the tables and views. For an outside ClickHouse it needs no queue.
func (s *Store) Migrate(ctx context.Context) error {
	if !s.Shared() {
		reader, err := s.Reader(ctx) // It migrates under the loader's lease.
		if err == nil {
			reader.Close()
		}
		return err
	}
	return s.asWriter(ctx, func(writer *clickhouse.Client) error { return writer.Migrate(ctx, queries.Views()) })
}

// PendingScript returns what Migrate would run, or "".
func (s *Store) PendingScript(ctx context.Context) (string, error) {
	return clickhouse.Script(ctx, s.writerConfig(), queries.Views())
}

// current reports whether ClickHouse has this release's tables and views.
func (s *Store) current(ctx context.Context) (current bool, err error) {
	err = s.asWriter(ctx, func(writer *clickhouse.Client) error {
		current, err = writer.Current(ctx, queries.Views())
		return err
	})
	return current, err
}

// connect starts the embedded services side by side, and connects to the queue.
func (s *Store) connect(ctx context.Context) (*bus.Bus, error) {
	var group errgroup.Group
	if s.options.ClickHouseURL == "" {
		group.Go(func() error {
			_, err := s.dir.Address(ctx, services.ClickHouseNative)
			return err
		})
	}
	queue, err := s.Queue(ctx)
	if err = errors.Join(err, group.Wait()); err != nil && queue != nil {
		queue.Close()
	}
	return queue, err
}

// Queue connects to NATS alone.
func (s *Store) Queue(ctx context.Context) (*bus.Bus, error) {
	config, err := s.busConfig()
	if err != nil {
		return nil, err
	}
	return bus.Connect(ctx, config)
}

func (s *Store) writerConfig() clickhouse.Config {
	if s.options.ClickHouseURL != "" {
		return clickhouse.Config{URL: s.options.ClickHouseURL}
	}
	return s.embedded(services.WriterUser, s.dir.Writer, services.ClickHouseNative)
}

func (s *Store) embedded(user, password string, port services.Port) clickhouse.Config {
	address := url.URL{Scheme: "clickhouse", User: url.UserPassword(user, password), Host: "127.0.0.1", Path: services.Database}
	if port == services.ClickHouseHTTP {
		address.Scheme = "http"
	}
	return clickhouse.Config{URL: address.String(), Dial: s.dir.Dialer(port)}
}

// busConfig names the queue after its store, so that packs meant for one are never loaded into another.
func (s *Store) busConfig() (bus.Config, error) {
	config := bus.Config{URL: s.options.NATSURL}
	if config.URL == "" {
		config.URL, config.Dial = "nats://"+s.dir.NATS+"@127.0.0.1", s.dir.Dialer(services.NATS)
	}
	if s.options.ClickHouseURL == "" {
		config.Namespace = s.dir.StoreID
		return config, nil
	}
	login, err := s.writerConfig().Login()
	if config.Namespace = login.Database; s.options.NATSURL == "" {
		config.Namespace = fmt.Sprintf("%s_%08x", login.Database, uint32(xxh3.HashString(login.Address())))
	}
	return config, err
}
