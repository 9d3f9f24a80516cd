package push

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

const token = "a-token-made-up-for-tests"

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestAnswers(t *testing.T) {
	now, away := time.Now(), errors.New("the queue is away")
	line := testkit.FlyRecord("hello", now)
	logpush := `{"EventTimestampMs":1780495509123,"Outcome":"ok","ScriptName":"arbe","Logs":[]}` + "\n"
	webhook := `{"event":{"uuid":"u1","event":"$ai_generation","timestamp":"2026-06-03T14:05:09Z","properties":{}},"person":{}}`
	padding := strings.Repeat(" ", 1<<20)
	for name, c := range map[string]struct {
		body, authorization string
		congestion, flush   error
		status, durable     int
	}{
		"Logpush's test":          {body: gzipped(`{"content":"tests"}`), status: 200},
		"Logpush":                 {body: gzipped(logpush), status: 200, durable: 1},
		"a Tail Worker":           {body: "[" + testkit.TailItem("hello", now) + "]", status: 200, durable: 2},
		"fly-log-shipper":         {body: "[" + line + "]", status: 200, durable: 1},
		"PostHog":                 {body: webhook, status: 200, durable: 1},
		"the token as a password": {body: line, authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte("fly:"+token)), status: 200, durable: 1},
		"no token":                {body: line, authorization: "Bearer ", status: 401},
		"a wrong token":           {body: line, authorization: "Bearer " + token + "x", status: 401},
		"another scheme":          {body: line, authorization: "Token " + token, status: 401},
		"nothing known":           {body: "hello", status: 400},
		"an archive cut short":    {body: gzipped(logpush)[:40], status: 400},
		"too large":               {body: padding + line, status: 413},
		"too large decompressed":  {body: gzipped(padding + line), status: 413},
		"a full queue":            {body: line, congestion: away, status: 503},
		"a failed flush":          {body: line, flush: away, status: 503},
	} {
		t.Run(name, func(t *testing.T) {
			cfg, q := Config{Listen: testkit.FreeAddress(t), Token: token, MaxMiB: 1}, &testkit.Queue{}
			testkit.Supervise(t, q, New(cfg)).Await(t, ingest.Running)
			q.Fail(c.congestion, c.flush)
			req, _ := http.NewRequest(http.MethodPost, "http://"+cfg.Listen+Path, strings.NewReader(c.body))
			req.Header.Set("Authorization", cmp.Or(c.authorization, "Bearer "+token))
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			if durable := len(q.AfterCrash().Events()); resp.StatusCode != c.status || durable != c.durable {
				t.Errorf("got %d with %d durable events, want %d with %d", resp.StatusCode, durable, c.status, c.durable)
			}
			if retry := resp.Header.Get("Retry-After") != ""; retry != (c.status == http.StatusServiceUnavailable) {
				t.Errorf("Retry-After is %q", resp.Header.Get("Retry-After"))
			}
		})
	}
}

func TestRefusesToRunWithoutAToken(t *testing.T) {
	running := testkit.Supervise(t, &testkit.Queue{}, New(Config{Listen: testkit.FreeAddress(t)}))
	if status := running.Await(t, ingest.Retrying); !strings.Contains(status.LastError, "RALLYLOG_PUSH_TOKEN") {
		t.Errorf("got %+v", status)
	}
}

func TestCheckPassesBesideARunningCollector(t *testing.T) {
	cfg := Config{Listen: testkit.FreeAddress(t), Token: token}
	testkit.Supervise(t, &testkit.Queue{}, New(cfg)).Await(t, ingest.Running)
	if err := New(cfg).Check(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestCoversOnlyASteadyFlow(t *testing.T) {
	q := &testkit.Queue{}
	c := &coverage{out: q, flows: map[normalize.Source]*flow{}}
	minute := func(n int64) time.Time { return time.Unix(1_800_000_000+60*n, 0) }
	deliver := func(age int64, minutes ...int64) {
		for _, n := range minutes {
			if err := c.delivered(newestTimes{normalize.Conductor: minute(n - age).UnixMilli()}, minute(n)); err != nil {
				t.Fatal(err)
			}
		}
	}
	deliver(0, 0, 5, 10)
	deliver(0, 30, 35) // After a silence.
	c.interrupt()
	deliver(0, 36, 40)
	deliver(600, 45, 50) // Old files.
	if err := c.report(); err != nil {
		t.Fatal(err)
	}
	var got [][2]int64
	for _, span := range q.Spans(normalize.Conductor) {
		got = append(got, [2]int64{(span.Since - minute(0).UnixMilli()) / 60_000, (span.Until - minute(0).UnixMilli()) / 60_000})
	}
	if want := [][2]int64{{0, 9}, {30, 34}, {36, 39}}; !slices.Equal(got, want) {
		t.Errorf("covered the minutes %v, want %v", got, want)
	}
}
