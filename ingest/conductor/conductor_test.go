package conductor

import (
	"strings"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

func TestRestartsAHungFly(t *testing.T) {
	t.Parallel()
	fly, q := testkit.StartFly(t), &testkit.Queue{}
	fly.Emit(testkit.FlyRecord("before", time.Now()))
	running := testkit.Supervise(t, q, New(Config{Command: fly.Command, Silence: ingest.Lasting(time.Second)}))
	q.Await(t, 1)
	fly.Hang()
	fly.Emit(testkit.FlyRecord("unheard", time.Now()))
	if last := q.Await(t, 2)[1]; last.Message != "unheard" {
		t.Errorf("got %s", last.Raw)
	}
	if got := running.AwaitError(t); !strings.Contains(got, "printed nothing") {
		t.Errorf("the error is %q", got)
	}
}

func TestCoversFromTheReplayToTheLastLineHeard(t *testing.T) {
	t.Parallel()
	fly, q := testkit.StartFly(t), &testkit.Queue{}
	first := time.Now().Add(-time.Hour).Truncate(time.Second)
	for i := range 150 {
		fly.Emit(testkit.FlyRecord("sweep", first.Add(time.Duration(i)*time.Second)))
	}
	running := testkit.Supervise(t, q, New(Config{Command: fly.Command}))
	q.Await(t, 100)
	heard := time.Now()
	running.Await(t, ingest.Running)
	running.Stop()
	spans := q.Spans(normalize.Conductor)
	if len(spans) != 1 || spans[0].Since != first.Add(51*time.Second).UnixMilli() || spans[0].Until > heard.UnixMilli() {
		t.Errorf("spans are %+v", spans)
	}
}
