package wrangler

import (
	"fmt"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

var brief = ingest.Lasting(100 * time.Millisecond)

// awaitCovered waits for a span that ends after at, and returns it.
func awaitCovered(t *testing.T, q *testkit.Queue, at time.Time) (span normalize.Span) {
	t.Helper()
	testkit.Eventually(t, "coverage", func() bool {
		for _, span = range q.Spans(normalize.Wrangler) {
			if span.Until > at.UnixMilli() {
				return true
			}
		}
		return false
	})
	return span
}

func TestReplacesATailWithoutLossOrHole(t *testing.T) {
	t.Parallel()
	cloudflare, q := testkit.StartWrangler(t), &testkit.Queue{}
	running := testkit.Supervise(t, q, New([]Config{{Worker: "arbe", Command: cloudflare.Command, RenewAfter: ingest.Lasting(time.Second / 2), LongestInvocation: brief}})...)
	running.Await(t, ingest.Running)
	items := 0
	testkit.Eventually(t, "two replacements", func() bool {
		if items++; !cloudflare.Emit(testkit.TailItem(fmt.Sprint("line ", items), time.Now())) {
			t.Fatal("no tail was connected")
		}
		_, started := cloudflare.Connections()
		return started > 3
	})
	q.Await(t, 2*items)
	running.Stop()
	if spans := q.Spans(normalize.Wrangler); len(spans) != 1 {
		t.Errorf("want one unbroken span, got %+v", spans)
	}
	testkit.Eventually(t, "every tail to end", func() bool { open, _ := cloudflare.Connections(); return open == 0 })
}

func TestAnOutageOfAnyTailIsAHole(t *testing.T) {
	t.Parallel()
	steady, flaky, q := testkit.StartWrangler(t), testkit.StartWrangler(t), &testkit.Queue{}
	running := testkit.Supervise(t, q, New([]Config{
		{Worker: "flaky", Command: flaky.Command, LongestInvocation: ingest.Lasting(time.Second / 2)},
		{Worker: "steady", Command: steady.Command, LongestInvocation: brief},
	})...)
	awaitCovered(t, q, time.Now())
	flaky.SetDown(true)
	down := time.Now()
	testkit.Eventually(t, "a refused start", func() bool { return running.Status()[0].Restarts > 1 })
	up := time.Now()
	flaky.SetDown(false)
	awaitCovered(t, q, up)
	for _, span := range q.Spans(normalize.Wrangler) {
		if span.Until > down.UnixMilli() && span.Since < up.UnixMilli() {
			t.Errorf("%+v covers the outage from %d to %d", span, down.UnixMilli(), up.UnixMilli())
		}
	}
}

func TestFollowsPagesDeployments(t *testing.T) {
	t.Parallel()
	cloudflare, q := testkit.StartWrangler(t), &testkit.Queue{}
	cloudflare.Deploy("first", true)
	cloudflare.Deploy("broken", false)
	testkit.Supervise(t, q, New([]Config{{PagesProject: "www", Command: cloudflare.Command, DeploymentsEvery: brief, LongestInvocation: brief}})...)
	testkit.Eventually(t, "a tail of the first", cloudflare.Tailed)
	awaitCovered(t, q, time.Now())

	cloudflare.Deploy("second", true)
	deployed := time.Now()
	testkit.Eventually(t, "a tail of the second", func() bool { return cloudflare.Emit(testkit.TailItem("hello", time.Now())) })
	q.Await(t, 2)
	if span := awaitCovered(t, q, deployed); span.Since < deployed.UnixMilli() {
		t.Errorf("%+v covers the time in which the new deployment had no tail", span)
	}
	testkit.Eventually(t, "the old tail to end", func() bool { open, _ := cloudflare.Connections(); return open == 1 })
}

func TestAProgramThatNeverConnectsCoversNothing(t *testing.T) {
	t.Parallel()
	q := &testkit.Queue{}
	running := testkit.Supervise(t, q, New([]Config{{Worker: "arbe", Command: []string{"/bin/sh", "-c", "sleep 1"}, LongestInvocation: brief}})...)
	if status := running.Await(t, ingest.Retrying); q.SpanReports() > 0 || !status.CaughtUp.IsZero() {
		t.Errorf("got %+v and the spans %+v", status, q.Spans(normalize.Wrangler))
	}
}
