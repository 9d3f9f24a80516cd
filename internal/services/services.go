// Package services runs NATS and ClickHouse for a data directory. Each is a
// detached copy of this program that starts when a command first dials it,
// serves every command at once, and stops soon after the last one has ended.
package services

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// Credentials are made at random for each data directory.
type Credentials struct {
	// StoreID tells this directory's queue from others on a shared NATS. It is no secret.
	StoreID string `json:"store_id"`
	NATS    string `json:"nats_token"`
	Writer  string `json:"writer_password"`
	Analyst string `json:"analyst_password"`
	Web     string `json:"web_token"`
}

// Port names one of the services' listeners.
type Port int

// The listeners.
const (
	NATS Port = iota
	ClickHouseNative
	ClickHouseHTTP
)

// Dir is a data directory in use. The services that it has dialled stay up
// until it is closed or the process ends.
type Dir struct {
	Credentials
	nats, clickhouse *service
}

// Open creates the data directory if need be. Progress in fetching the engine goes to notices.
func Open(path string, notices io.Writer) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory (--data names another): %w", err)
	}
	var credentials Credentials
	if err = claimFormat(path); err == nil {
		credentials, err = loadCredentials(path)
	}
	if err != nil {
		return nil, fmt.Errorf("open the data directory (--data names another): %w", err)
	}
	return &Dir{
		Credentials: credentials,
		nats:        &service{name: natsName, dir: filepath.Join(path, natsName)},
		clickhouse: &service{name: clickhouseName, dir: filepath.Join(path, clickhouseName),
			findEngine: func(ctx context.Context) (string, error) { return engineLibrary(ctx, notices) }},
	}, nil
}

// Address returns where port listens, and starts its service if it is not running.
func (d *Dir) Address(ctx context.Context, port Port) (string, error) {
	owner, index := d.nats, 0
	if port != NATS {
		owner, index = d.clickhouse, int(port-ClickHouseNative)
	}
	ports, err := owner.ensure(ctx)
	if err != nil {
		return "", fmt.Errorf("start %s: %w", owner.name, err)
	}
	return net.JoinHostPort(loopback, ports[index]), nil
}

// Dialer connects to port wherever it is at the time, so a client that
// reconnects also restarts a service that has died.
func (d *Dir) Dialer(port Port) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) {
		address, err := d.Address(ctx, port)
		if err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
}

// Close lets the services stop, once no other command uses them.
func (d *Dir) Close() {
	d.nats.release()
	d.clickhouse.release()
}

// Stop ends the services of a data directory now, and returns when they are gone.
func Stop(ctx context.Context, path string) error {
	return errors.Join(stop(ctx, filepath.Join(path, natsName)), stop(ctx, filepath.Join(path, clickhouseName)))
}

func loadCredentials(dir string) (credentials Credentials, err error) {
	path := filepath.Join(dir, "credentials.json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createCredentials(path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return credentials, err
	}
	if err := json.Unmarshal(text, &credentials); err != nil {
		return credentials, fmt.Errorf("%s: %w", path, err)
	}
	return credentials, nil
}

// createCredentials links a finished file into place, so that of several
// commands starting together exactly one wins.
func createCredentials(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".credentials")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	fresh := Credentials{StoreID: rand.Text()[:10], NATS: rand.Text(), Writer: rand.Text(), Analyst: rand.Text(), Web: rand.Text()}
	if err := errors.Join(json.NewEncoder(draft).Encode(fresh), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
