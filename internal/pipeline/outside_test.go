package pipeline_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
)

// loopbackTLS returns a certificate for 127.0.0.1, and the file of its authority.
func loopbackTLS(t *testing.T) (*tls.Config, string) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	storetest.Must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	return &tls.Config{Certificates: donor.TLS.Certificates}, authority
}

// behindTLS returns an address that unwraps TLS and passes on to target.
func behindTLS(t *testing.T, config *tls.Config, target string) string {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	storetest.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for {
			outer, err := listener.Accept()
			if err != nil {
				return
			}
			if inner, err := net.Dial("tcp", target); err == nil {
				go pass(inner, outer)
				go pass(outer, inner)
			}
		}
	}()
	return listener.Addr().String()
}

// outsideNATS has the default limit of 1 MiB a message.
func outsideNATS(t *testing.T, config *tls.Config) string {
	nats, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, Username: "loader", Password: "p@ss",
		TLSConfig: config, TLSTimeout: 30, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	storetest.Must(t, err)
	nats.Start()
	t.Cleanup(nats.Shutdown)
	if !nats.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return nats.Addr().String()
}

func TestOutsideServersWithTLSAndCredentials(t *testing.T) {
	for scheme, port := range map[string]services.Port{"clickhouse": services.ClickHouseNative, "https": services.ClickHouseHTTP} {
		t.Run(scheme, func(t *testing.T) {
			e := newEmbedded(t)
			config, authority := loopbackTLS(t)
			options := pipeline.Options{
				NATSURL:       "tls://loader:p%40ss@" + outsideNATS(t, config) + "?ca=" + authority,
				ClickHouseURL: e.url(scheme, behindTLS(t, config, e.address(port))) + "?secure=true&skip_verify=true",
			}
			h, played := sample.Generate(5, 2000)
			store := storetest.Open(t, options).History(h).Expect(totals, totalsOf(played))
			h = sample.New(1)
			size := hugeResult(h, 3<<20)
			store.History(h).Expect("SELECT length(JSONExtractString(raw, 'payload', 'message', 'content', 1, 'data')) FROM events WHERE thread_id = 'huge'", size)

			// These credentials may write, but not through a reader.
			reader, err := store.Reader(t.Context())
			storetest.Must(t, err)
			defer reader.Close()
			for _, statement := range []string{"DROP TABLE stored_events", "TRUNCATE TABLE stored_events SETTINGS readonly = 0", "SET readonly = 0"} {
				if err := reader.Exec(t.Context(), statement, nil); err == nil || !strings.Contains(err.Error(), "readonly") {
					t.Errorf("%s: %v", statement, err)
				}
			}

			options.Log = zap.NewNop()
			for complaint, change := range map[string][2]string{
				"Authentication failed": {e.dir.Writer, "hunter2"}, "Authorization": {"p%40ss", "hunter2"},
				"certificate": {"skip_verify=true", ""}, "?ca=FILE": {"?ca=" + authority, ""}, "percent-encoded": {e.dir.Writer, "hunter2%"},
			} {
				wrong := options
				wrong.NATSURL = strings.Replace(wrong.NATSURL, change[0], change[1], 1)
				wrong.ClickHouseURL = strings.Replace(wrong.ClickHouseURL, change[0], change[1], 1)
				store, err := pipeline.Open(wrong)
				storetest.Must(t, err)
				if _, err = store.Intake(t.Context(), time.Second); err == nil || !strings.Contains(err.Error(), complaint) || strings.Contains(err.Error(), "hunter2") {
					t.Errorf("want %q, got %v", complaint, err)
				}
			}
		})
	}
}
