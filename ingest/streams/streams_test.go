package streams

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/ingest/postgres"
	"rallylog/ingest/wrangler"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

var brisk = ingest.Lasting(50 * time.Millisecond)

var yesterday = time.Now().Add(-24 * time.Hour)

func chats(at time.Time, texts ...string) (entries []string) {
	for _, text := range texts {
		entries = append(entries, testkit.Chat(text, at))
	}
	return entries
}

// wantPlaces takes the events as "text@position".
func wantPlaces(t *testing.T, q *testkit.Queue, want ...string) {
	t.Helper()
	var got []string
	for _, e := range q.Await(t, len(want)) {
		got = append(got, fmt.Sprintf("%s@%d", e.Message, e.Position))
	}
	if !slices.Equal(got, want) || len(q.Rejects()) > 0 {
		t.Errorf("got %v and the rejects %q, want %v", got, q.Rejects(), want)
	}
}

// subject is one thread on the shared server.
type subject struct {
	*testing.T
	server *testkit.Streams
	id     string
	queue  *testkit.Queue
}

func (s subject) add(at time.Time, texts ...string) { s.server.Append(s.id, chats(at, texts...)...) }

func (s subject) follow() testkit.Supervised {
	return testkit.Supervise(s, s.queue, New(Config{URL: s.server.URL, Threads: []string{s.id}, IdleCheck: brisk}))
}

func TestOneThread(t *testing.T) {
	t.Parallel()
	server := testkit.StartStreams(t, 200*time.Millisecond)
	for name, try := range map[string]func(subject){
		"created later": func(s subject) {
			s.follow().Await(s, ingest.Running)
			s.add(time.Now(), "a", "b")
			wantPlaces(s.T, s.queue, "a@1", "b@2")
		},
		"recreated shorter": func(s subject) {
			s.add(yesterday, "a", "b")
			first := s.follow()
			s.queue.Await(s, 2)
			first.Stop()
			server.Delete(s.id)
			s.add(yesterday, "c")
			s.follow()
			wantPlaces(s.T, s.queue, "a@1", "b@2", "c@3")
		},
		"recreated longer": func(s subject) {
			s.add(yesterday, "a")
			first := s.follow()
			s.queue.Await(s, 1)
			first.Stop()
			server.Delete(s.id)
			for _, text := range []string{"b", "c", "d"} {
				s.add(time.Now(), text)
			}
			s.follow()
			wantPlaces(s.T, s.queue, "a@1", "b@2", "c@3", "d@4")
		},
		"a passing 404 keeps positions": func(s subject) {
			s.add(yesterday, "a")
			s.follow()
			s.queue.Await(s, 1)
			server.Inject(s.id, testkit.Fault{Status: http.StatusNotFound})
			s.queue.Await(s, 2)
			s.add(yesterday, "b")
			wantPlaces(s.T, s.queue, "a@1", "a@1", "b@2")
		},
		"410 is one gap": func(s subject) {
			s.add(yesterday, "a")
			s.follow()
			s.queue.Await(s, 1)
			server.Inject(s.id, testkit.Fault{Status: http.StatusGone, Count: 4})
			s.queue.Await(s, 2)
			gaps := slices.DeleteFunc(s.queue.Spans(normalize.Stream), func(span normalize.Span) bool { return !span.Gap })
			if len(gaps) != 1 || gaps[0].Thread != s.id || gaps[0].Since < yesterday.UnixMilli() {
				s.Errorf("gaps are %+v", gaps)
			}
		},
		"429 is waited out": func(s subject) {
			s.add(yesterday, "a")
			server.Inject(s.id, testkit.Fault{Status: http.StatusTooManyRequests, RetryAfter: 1})
			began := time.Now()
			s.follow()
			wantPlaces(s.T, s.queue, "a@1")
			if time.Since(began) < time.Second {
				s.Error("Retry-After was not honoured")
			}
		},
		"an answer cut short is read again": func(s subject) {
			s.add(yesterday, "a", "b")
			server.Inject(s.id, testkit.Fault{TruncateBodyBytes: 90})
			s.follow()
			wantPlaces(s.T, s.queue, "a@1", "b@2")
		},
		"closed is vouched for as time passes": func(s subject) {
			at := time.Now()
			s.add(at, "a")
			server.End(s.id)
			s.follow()
			testkit.Eventually(s, "the span to grow", func() bool {
				spans := s.queue.Spans(normalize.Stream)
				return len(spans) == 1 && spans[0].Since == at.UnixMilli() && spans[0].Until > at.Add(2*time.Second).UnixMilli()
			})
		},
		"settled costs no spans or saves": func(s subject) {
			s.add(yesterday, "a")
			for range 2 {
				running := s.follow()
				running.Await(s, ingest.Running)
				running.Stop()
			}
			if s.queue.SpanReports() != 1 || s.queue.Saves() != 1 {
				s.Errorf("%d spans and %d saves, want one of each", s.queue.SpanReports(), s.queue.Saves())
			}
		},
		"a gate line wakes it": func(s subject) {
			s.add(yesterday, "a")
			cloudflare := testkit.StartWrangler(s)
			testkit.Supervise(s, s.queue, New(Config{URL: server.URL, Threads: []string{s.id}}), tailOf(cloudflare))
			s.queue.Await(s, 1)
			s.add(time.Now(), "b")
			item := testkit.TailItem("[dispatch.gate] verdict=YES thread="+s.id, time.Now())
			testkit.Eventually(s, "a tail", func() bool { return cloudflare.Emit(item) })
			if last := s.queue.Await(s, 4)[3]; last.Message != "b" {
				s.Errorf("the last event is %s", last.Raw)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			try(subject{t, server, strings.ReplaceAll(name, " ", "-"), &testkit.Queue{}})
		})
	}
}

func tailOf(cloudflare *testkit.Wrangler) ingest.Collector {
	return wrangler.New([]wrangler.Config{{Worker: "arbe", Command: cloudflare.Command}})[0]
}

func TestManyThreadsFromPostgresShareFewConnections(t *testing.T) {
	t.Parallel()
	const threads, connections = 100, 8
	server, db, q := testkit.StartStreams(t, 200*time.Millisecond), testkit.StartPostgres(t), &testkit.Queue{}
	addToAll := func(text string) {
		for i := range threads {
			server.Append(fmt.Sprint(i), testkit.Chat(text, time.Now()))
		}
	}
	addToAll("a")
	db.Exec(`INSERT INTO threads (id) SELECT generate_series(0, $1::int)`, threads/2-1)
	testkit.Supervise(t, q, New(Config{
		URL: server.URL, Connections: connections,
		Discover: FromPostgres, DiscoverEvery: brisk, Postgres: postgres.NewDirectory(postgres.Config{URL: db.URL}),
	}))
	q.Await(t, threads/2)
	db.Exec(`INSERT INTO threads (id) SELECT generate_series($1::int, $2::int)`, threads/2, threads-1)
	addToAll("b")
	q.Await(t, 2*threads)
	if most := server.MostOpen(); most > connections {
		t.Errorf("%d connections were open at once", most)
	}
}

func TestProxy(t *testing.T) {
	t.Parallel()
	server, q := testkit.StartStreams(t, time.Minute), &testkit.Queue{}
	server.Append("t1", testkit.Chat("a", time.Now()))
	var reads atomic.Int64
	direct, _ := url.Parse(server.Direct)
	arbe := http.NewServeMux()
	arbe.HandleFunc("/api/threads", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"threads":[{"id":"t1"},{"id":"private"}]}`)
	})
	arbe.HandleFunc("/api/threads/{id}/stream", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer arbe_00ff" || r.PathValue("id") == "private" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		reads.Add(1)
		r.URL.Path = "/arbe-thread-" + r.PathValue("id")
		httputil.NewSingleHostReverseProxy(direct).ServeHTTP(w, r)
	})
	api := httptest.NewServer(arbe)
	t.Cleanup(api.Close)

	began := time.Now()
	running := testkit.Supervise(t, q, New(Config{Proxy: true, ArbeURL: api.URL, ArbeToken: "arbe_00ff", Secret: "not this", Discover: FromAPI}))
	testkit.Eventually(t, "some empty reads", func() bool { return reads.Load() > 3 })
	server.Append("t1", testkit.Chat("b", time.Now()))
	wantPlaces(t, q, "a@1", "b@2")
	if n, most := reads.Load(), int64(time.Since(began)/shortestCheck)+3; n > most {
		t.Errorf("live=1 spins: %d reads, want %d at most", n, most)
	}
	if status := running.Status()[0]; status.Restarts > 0 || !strings.Contains(status.LastError, "thread private") {
		t.Errorf("a forbidden thread should only be warned of: %+v", status)
	}
}

func TestCheckNamesTheSetting(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	for want, cfg := range map[string]Config{
		"set DURABLE_STREAMS_URL":      {},
		"check DURABLE_STREAMS_SECRET": {URL: server.URL, Secret: "wrong"},
		"`prefix`":                     {URL: server.URL, Secret: "right"},
	} {
		cfg.Threads = []string{"t1"}
		if err := New(cfg).Check(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
