package clickhouse_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

var schemes = map[string]services.Port{"clickhouse": services.ClickHouseNative, "http": services.ClickHouseHTTP}

func urlOf(server *storetest.Server, scheme string, hosts ...string) string {
	return fmt.Sprintf("%s://%s:%s@%s/%s", scheme, services.WriterUser, server.Writer, strings.Join(hosts, ","), services.Database)
}

func TestASilentConnectionFails(t *testing.T) {
	for scheme, port := range schemes {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			server, ctx := storetest.NewServer(t, nil), t.Context()
			var silent atomic.Bool
			link := testkit.NewLinkTo(t, server.Dialer(port), func() func(bool, []byte) bool {
				return func(bool, []byte) bool {
					if silent.Load() {
						<-ctx.Done()
					}
					return true
				}
			})
			url := urlOf(server, scheme, link.Address)
			client := writer(t, url+"?read_timeout=3s")
			session, err := client.Session(ctx, "test")
			storetest.Must(t, err)
			defer session.Close()
			if scheme == "clickhouse" {
				// Neither a long statement nor the session's rest meanwhile is silence.
				expect(t, client, "SELECT count() FROM numbers(45) WHERE number >= sleep(0.1) SETTINGS max_block_size = 1, max_threads = 1", "45")
				storetest.Must(t, session.Exec(ctx, "SELECT 1", nil))
			}

			silent.Store(true)
			const complaint = "was silent for 3s"
			failures := make(chan error)
			attempts := []func() error{
				func() error { return client.Exec(ctx, "SELECT 1", nil) },
				func() error { return session.Exec(ctx, "SELECT 1", nil) },
				func() error {
					var builder pack.Builder
					builder.AddReject(&normalize.Reject{Reason: "none"})
					load := client.NewLoad(ctx, 1)
					load.Add(&builder.Pack)
					return load.Finish()
				},
			}
			for _, attempt := range attempts {
				go func() { failures <- attempt() }()
			}
			for range attempts {
				refused(t, <-failures, complaint)
			}

			interrupted, cancel := context.WithCancel(ctx)
			time.AfterFunc(100*time.Millisecond, cancel)
			_, err = clickhouse.OpenWriter(interrupted, clickhouse.Config{URL: url + "?read_timeout=1h&dial_timeout=1h"})
			refused(t, err, "connect to ClickHouse")
		})
	}
}

func TestLoadingMovesToTheNextHost(t *testing.T) {
	for scheme, port := range schemes {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			server := storetest.NewServer(t, nil)
			first := testkit.NewLink(t, server.Host(port))
			store := storetest.Open(t, pipeline.Options{DataDir: storetest.Dir(t), ClickHouseURL: urlOf(server, scheme, first.Address, server.Host(port))})
			intake, err := store.Intake(t.Context(), time.Minute)
			storetest.Must(t, err)
			defer intake.Close()
			h := sample.New(1)
			for i, thread := range []string{"before", "after"} {
				h.Thread(thread).Chat("ann", "hi")
				for name, content := range h.Files() {
					_, err := normalize.Read(bytes.NewReader(content), normalize.Input{Name: name, Modified: storetest.LongAfter}, intake)
					storetest.Must(t, err)
				}
				storetest.Must(t, intake.Settle(t.Context()))
				store.Expect("SELECT count() FROM rallies", fmt.Sprint(i+1))
				first.SetDown(true)
			}
			if first.MostOpen() == 0 {
				t.Error("the first host was never used")
			}
		})
	}
}
