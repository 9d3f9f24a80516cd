package services

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	natsMaxPayload = 8 << 20
	natsMaxStore   = 1 << 40
	// natsGCPercent keeps the heap near the size of its caches. A limit in bytes would have it collect without pause once they pass it.
	natsGCPercent = 30
)

func serveNATS(ctx context.Context, dir string, credentials Credentials) error {
	debug.SetGCPercent(natsGCPercent)
	nats, err := server.NewServer(&server.Options{
		Host:          loopback,
		Port:          server.RANDOM_PORT,
		Authorization: credentials.NATS,
		MaxPayload:    natsMaxPayload,
		JetStream:     true,
		StoreDir:      dir,
		// The default is a share of the free disk, and so would refuse the queue just when that is short.
		JetStreamMaxStore: natsMaxStore,
		// JetStream otherwise acknowledges up to two minutes before it syncs.
		SyncAlways: true,
		NoSigs:     true,
	})
	if err != nil {
		return err
	}
	nats.ConfigureLogger()
	nats.Start()
	defer nats.Shutdown()
	if !nats.ReadyForConnections(startTimeout) {
		return errors.New("NATS did not start listening")
	}
	port := fmt.Appendln(nil, nats.Addr().(*net.TCPAddr).Port)
	if err := os.WriteFile(filepath.Join(dir, portsFile), port, 0o600); err != nil {
		return err
	}
	return watchHealth(ctx, nats)
}

// watchHealth returns an error once JetStream has given up, as it does for good on a full
// disk. This process then ends, and the next connection starts another.
func watchHealth(ctx context.Context, nats *server.Server) error {
	// A stream that is being made or deleted looks ill for a moment.
	const every, tolerated = time.Second, 2
	for ill := 0; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(every):
		}
		if health := nats.Healthz(nil); health.Error == "" && nats.JetStreamEnabled() {
			ill = 0
		} else if ill++; ill > tolerated {
			return fmt.Errorf("JetStream has stopped; is the disk full? %s", health.Error)
		}
	}
}
