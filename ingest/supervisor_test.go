package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"rallylog/ingest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

// scripted runs a function, for both Run and Check.
type scripted func(context.Context, *ingest.Env) error

func (scripted) Name() string                                     { return "scripted" }
func (s scripted) Run(ctx context.Context, env *ingest.Env) error { return s(ctx, env) }
func (s scripted) Check(ctx context.Context) error                { return s(ctx, nil) }

func TestAPanicRestartsOnlyItsCollector(t *testing.T) {
	t.Parallel()
	running := testkit.Supervise(t, &testkit.Queue{},
		scripted(func(context.Context, *ingest.Env) error { panic("oops") }),
		scripted(func(ctx context.Context, env *ingest.Env) error {
			env.CaughtUp(time.Now().Add(-time.Minute))
			return ingest.Sleep(ctx, time.Hour)
		}))
	testkit.Eventually(t, "restarts", func() bool { return running.Status()[0].Restarts > 1 })
	status := running.Status()
	if !strings.Contains(status[0].LastError, "oops") || status[1].State != ingest.Running || status[1].Restarts > 0 || status[1].Lag < time.Minute {
		t.Errorf("got %+v", status)
	}
}

func TestSecretsAreHiddenEverywhere(t *testing.T) {
	t.Parallel()
	const secret = "plain words"
	set := ingest.Set{Secrets: []string{secret}, Collectors: []ingest.Collector{scripted(func(_ context.Context, env *ingest.Env) error {
		if env != nil {
			env.Warn(errors.New("careful with " + secret))
		}
		return errors.New(secret + " refused by postgres://u:hunter2@db/x")
	})}}
	core, logs := observer.New(zap.DebugLevel)
	q := &testkit.Queue{}
	supervisor := ingest.NewSupervisor(set, q, ingest.Alone{Checkpoints: q}, zap.New(core))
	go func() { _ = supervisor.Run(t.Context()) }()
	testkit.Eventually(t, "a failure", func() bool { return supervisor.Status()[0].Restarts > 0 })

	for _, shown := range []string{fmt.Sprint(logs.All()), fmt.Sprint(supervisor.Status()), fmt.Sprint(set.Check(t.Context())[0].Err)} {
		if !strings.Contains(shown, "[secret]") || strings.Contains(shown, secret) || strings.Contains(shown, "hunter2") {
			t.Errorf("shown: %s", shown)
		}
	}
}

func TestARefusalCarriesRetryAfterAndNoToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", r.URL.Query().Get("wait"))
		http.Error(w, strings.Repeat(r.Header.Get("Authorization"), 100), http.StatusTooManyRequests)
	}))
	defer server.Close()
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "": 0, "soon": 0, "99999999": time.Hour, time.Now().AddDate(1, 0, 0).UTC().Format(http.TimeFormat): time.Hour,
	} {
		req, _ := http.NewRequest(http.MethodGet, server.URL+"?wait="+strings.ReplaceAll(header, " ", "+"), nil)
		resp, err := ingest.Send(server.Client(), req, "zzzzzzzzzzz")
		if err == nil {
			resp.Body.Close()
		}
		if got := ingest.Refused(err).RetryAfter; got != want || strings.Contains(fmt.Sprint(err), "z") {
			t.Errorf("Retry-After %q gives %s and %v", header, got, err)
		}
	}
}

func TestCoverageIsThrottledAndCutIntoAdjoiningSpans(t *testing.T) {
	q, since := &testkit.Queue{}, time.Unix(1_800_000_000, 0)
	coverage := ingest.NewCoverage(q, normalize.Span{Source: normalize.Ledger})
	const minutes = 150
	for n := 1; n <= minutes; n++ {
		check(t, coverage.Extend(since, since.Add(time.Duration(n)*time.Minute)))
		if n%10 == 0 {
			check(t, coverage.Report())
		}
	}
	at := func(n time.Duration) int64 { return since.Add(n * time.Minute).UnixMilli() }
	span := func(from, to time.Duration) normalize.Span {
		return normalize.Span{Source: normalize.Ledger, Since: at(from), Until: at(to), How: ingest.Live}
	}
	if got, want := q.Spans(normalize.Ledger), []normalize.Span{span(0, 60), span(60, 120), span(120, minutes)}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if q.SpanReports() > minutes/2 {
		t.Errorf("%d reports", q.SpanReports())
	}
}
