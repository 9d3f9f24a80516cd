package ingest_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/ingest/conductor"
	"rallylog/ingest/follow"
	"rallylog/ingest/postgres"
	"rallylog/ingest/posthog"
	"rallylog/ingest/push"
	"rallylog/ingest/streams"
	"rallylog/ingest/wrangler"
	"rallylog/internal/testkit"
)

var brisk = ingest.Lasting(50 * time.Millisecond)

var sources = map[string]func(*testing.T) source{
	"streams": func(t *testing.T) source {
		server := testkit.StartStreams(t, 5*time.Second)
		return source{
			collector: func() ingest.Collector { return streams.New(streams.Config{URL: server.URL, Threads: []string{"t1"}}) },
			add:       func(text string) { server.Append("t1", testkit.Chat(text, time.Now())) },
			setDown:   server.SetDown,
			replays:   true,
		}
	},
	"wrangler": func(t *testing.T) source {
		cloudflare := testkit.StartWrangler(t)
		return source{
			collector: func() ingest.Collector {
				testkit.Eventually(t, "the last tail to end", func() bool { return !cloudflare.Tailed() })
				return wrangler.New([]wrangler.Config{{Worker: "arbe", Command: cloudflare.Command}})[0]
			},
			add: func(text string) {
				testkit.Eventually(t, "a tail", func() bool { return cloudflare.Emit(testkit.TailItem(text, time.Now())) })
			},
			setDown: cloudflare.SetDown,
		}
	},
	"conductor": func(t *testing.T) source {
		fly := testkit.StartFly(t)
		return source{
			collector: func() ingest.Collector { return conductor.New(conductor.Config{Command: fly.Command}) },
			add:       func(text string) { fly.Emit(testkit.FlyRecord(text, time.Now())) },
			setDown:   fly.SetDown,
			replays:   true,
		}
	},
	"ledger": func(t *testing.T) source {
		db := testkit.StartPostgres(t)
		return source{
			collector: func() ingest.Collector { return postgres.NewLedger(postgres.Config{URL: db.URL, LedgerEvery: brisk}) },
			add:       func(text string) { db.Exec(`INSERT INTO usage_events (trace_id, cost_usd) VALUES ($1, 0.01)`, text) },
			setDown:   db.SetDown,
			replays:   true,
		}
	},
	"tables": func(t *testing.T) source {
		db := testkit.StartPostgres(t)
		return source{
			collector: func() ingest.Collector { return postgres.NewTables(postgres.Config{URL: db.URL, TablesEvery: brisk}) },
			add:       func(text string) { db.Exec(`INSERT INTO threads (id) VALUES ($1)`, text) },
			setDown:   db.SetDown,
			replays:   true,
		}
	},
	"posthog": func(t *testing.T) source {
		api := testkit.StartPostHog(t)
		cfg := posthog.Config{URL: api.URL, ProjectID: testkit.PostHogProject, Key: testkit.PostHogKey, LateRows: brisk, Every: brisk}
		return source{
			collector: func() ingest.Collector { return posthog.New(cfg) },
			add:       func(text string) { api.Capture(text, time.Now(), `{"$ai_total_cost_usd":0.01}`) },
			setDown:   api.SetDown,
			replays:   true,
		}
	},
	"push":  pushSource,
	"files": fileSource,
}

// Push cannot see a sender go away. It is down when its address is taken, or a sender delivers rubbish.
func pushSource(t *testing.T) source {
	cfg := push.Config{Listen: testkit.FreeAddress(t), Token: testkit.PushToken}
	post := func(body string) bool { return testkit.Push(cfg.Listen, []byte(body)) == http.StatusOK }
	squatter := &http.Server{}
	return source{
		collector: func() ingest.Collector { return push.New(cfg) },
		add: func(text string) {
			testkit.Eventually(t, "a 200", func() bool { return post(testkit.FlyRecord(text, time.Now())) })
		},
		setDown: func(down bool) {
			if !down {
				squatter.Close()
			} else if listener, err := net.Listen("tcp", cfg.Listen); err == nil {
				squatter = &http.Server{}
				go func() { _ = squatter.Serve(listener) }()
			} else {
				post("rubbish")
			}
		},
	}
}

func fileSource(t *testing.T) source {
	dir := t.TempDir()
	mounted, unmounted := filepath.Join(dir, "logs"), filepath.Join(dir, "away")
	check(t, os.Mkdir(mounted, 0o700))
	file, err := os.Create(filepath.Join(mounted, "fly.json"))
	check(t, err)
	t.Cleanup(func() { file.Close() })
	return source{
		collector: func() ingest.Collector {
			return follow.New([]follow.Config{{Paths: []string{filepath.Join(mounted, "*")}}})
		},
		add: func(text string) { fmt.Fprint(file, testkit.Indented(testkit.FlyRecord(text, time.Now()))) },
		setDown: func(down bool) {
			if down {
				check(t, os.Rename(mounted, unmounted))
			} else {
				check(t, os.Rename(unmounted, mounted))
			}
		},
		replays: true,
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
