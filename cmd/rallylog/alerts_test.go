package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rallylog/alerts"
	"rallylog/internal/sample"
)

// webhook returns the messages that it accepts, a line each. It refuses the first.
func (u *user) webhook(variable string, fields ...string) *transcript {
	posts, tries := new(transcript), new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message map[string]any
		if json.NewDecoder(r.Body).Decode(&message) != nil || tries.Add(1) == 1 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		var values []any
		for _, field := range fields {
			values = append(values, message[field])
		}
		fmt.Fprintln(posts, values...)
	}))
	u.t.Cleanup(server.Close)
	u.env = append(u.env, variable+"="+server.URL+"/secret", "RALLYLOG_LIBRARY=.")
	return posts
}

func TestAnAlertPostsOnceEachWayAcrossRestarts(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	posts := u.webhook(alerts.WebhookVariable, "rule", "key", "status")
	u.write("queries/waiting.sql", "SELECT thread_id, count() AS rallies FROM rallies WHERE outcome = 'stalled' GROUP BY thread_id")
	const rule = "query = 'waiting'\nkey = 'thread_id'\ncolumn = 'rallies'\nabove = 0\nevery = '100ms'\n"
	u.write("alerts/stuck.toml", rule)
	a := h.Thread("a").Chat("ann", "hi").Signal("started", "t1")
	u.load(h)
	want := ""
	expect := func(next string) {
		t.Helper()
		want += next + "\n"
		u.await(want, posts.String)
	}
	first, second := u.serve(), u.serve()
	expect("stuck a firing")
	first.stop()
	second.stop()

	u.serve()
	h.Thread("b").Chat("ann", "hi").Signal("started", "t2")
	u.load(h)
	expect("stuck b firing")
	a.Reply("marco", "x").Signal("completed", "t1")
	u.load(h)
	expect("stuck a recovered")
	u.write("alerts/stuck.toml", rule+"colour = 'red'")
	expect("stuck (the rule cannot be checked) firing")
	u.write("alerts/stuck.toml", rule)
	expect("stuck (the rule cannot be checked) recovered")
}

func TestTheBuiltInAlertsReachSlack(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	posts := u.webhook(alerts.SlackWebhookVariable, "text", "mrkdwn")
	u.write("alerts/a_first.toml", "title = 'Refused once'\nquery = 'totals'")
	h.Now = time.Now().UTC()
	h.Thread("t").Chat("ann", "hi").Signal("failed", "t1", "error", "<!channel> 402")
	// Midnight may pass before the rule is checked.
	h.Charge(sample.InLedger, "t1", "reply", 101_000_000)
	h.After(5*time.Minute).Charge(sample.InLedger, "t2", "reply", 101_000_000)
	u.load(h)
	u.serve()
	u.await("2", func() string { return fmt.Sprint(strings.Count(posts.String(), "Firing: ")) })
	mentions(t, posts.String(), "Firing: Over the daily budget\n", "Firing: Severe finding dispatch_failed\n", "&lt;!channel&gt; 402", " false\n")
}
