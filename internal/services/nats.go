package services

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	natsMaxPayload = 8 << 20
	natsMaxStore   = 1 << 40
)

func serveNATS(ctx context.Context, dir string, credentials Credentials) error {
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
	<-ctx.Done()
	return nil
}
