package posthog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

func TestBackfillIsBoundedPagedAndPatient(t *testing.T) {
	api, q := testkit.StartPostHog(t), &testkit.Queue{}
	at := time.Now().Add(-time.Hour)
	api.Capture("too-old", at.Add(-DefaultBackfill), `{}`)
	for i := range 5 {
		api.Capture(fmt.Sprint("same-time-", i), at, `{"$ai_total_cost_usd":0.01}`)
	}
	api.Throttle("1")
	c := New(Config{URL: api.URL, ProjectID: testkit.PostHogProject, Key: testkit.PostHogKey, PageRows: 2, LateRows: ingest.Lasting(time.Millisecond)})
	testkit.Supervise(t, q, c).Await(t, ingest.Finished)

	for i, e := range q.Await(t, 5) {
		if !strings.Contains(e.Raw, fmt.Sprint("same-time-", i)) || e.Kind != "charge" {
			t.Errorf("event %d is %s %s", i, e.Kind, e.Raw)
		}
	}
	if asked := api.Asked(); len(asked) != 4 || asked[1].Sub(asked[0]) < time.Second {
		t.Errorf("want a throttled query, a second's wait and three pages, got %v", asked)
	}
	if spans := q.Spans(normalize.PostHog); len(spans) != 1 || spans[0].Since != c.began.Add(-DefaultBackfill).UnixMilli() {
		t.Errorf("spans are %+v", spans)
	}
}

func TestCheckNamesTheSetting(t *testing.T) {
	api := testkit.StartPostHog(t)
	for want, cfg := range map[string]Config{
		"set POSTHOG_PERSONAL_API_KEY": {ProjectID: testkit.PostHogProject},
		"needs the query:read scope":   {ProjectID: testkit.PostHogProject, Key: "wrong"},
		"`project_id`":                 {ProjectID: 1, Key: testkit.PostHogKey},
	} {
		cfg.URL = api.URL
		if err := New(cfg).Check(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
