package queries_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
	"rallylog/queries"
)

// twoDays is small enough that the answers below were worked out from it on paper.
func twoDays() *sample.History {
	h := sample.New(1)
	a, b := h.Thread("a"), h.Thread("b")

	// 09:00, in a: the gate says yes, and marco answers after 3 s and two tools, polo after 4.
	call := h.Post()
	a.Chat("ann", "first").Named("r1").Signal("started", "t1").After(second)
	call.Log("[dispatch.gate] trace=t1 bot=marco verdict=yes")
	h.Charge(sample.InBoth, "t1", "gate", 100)
	a.After(second).Tool("marco", "grep", "no such file", true).Tool("marco", "grep", "found", false).After(second).Reply("marco", "one")
	call.Log("[dispatch.turn] bot=marco tools=2 rounds=3 calls=2")
	h.Charge(sample.InBoth, "t1", "reply", 2000)
	a.After(second).Reply("polo", "two").Signal("completed", "t1")

	// 09:10, in b: the gate says no.
	h.Now = sample.Start.Add(10 * minute)
	call = h.Post()
	b.Chat("bob", "second").Named("r2").Signal("started", "t2").After(second).Signal("skipped", "t2", "reason", "filtered")
	call.Log("[dispatch.gate] trace=t2 bot=polo verdict=no")
	h.Charge(sample.InBoth, "t2", "gate", 50)

	// 09:20, in b: an answer after 1 s that only PostHog has a price for.
	h.Now = sample.Start.Add(20 * minute)
	answered(b, "r3", "t3")
	h.Charge(sample.InPostHog, "t3", "reply", 5000)

	for _, line := range []string{"[reconcile] emitted=0 checked=0", "[reconcile] emitted=0 checked=2", "[loop] started", "[reconcile] emitted=0 checked=1", "[reconcile] emitted=1 checked=1"} {
		h.After(second).Conduct("info", line)
	}

	// The next day: a failure, an answer with no price, and a charge that no stream shows.
	h.Now = sample.Start.Add(24 * time.Hour)
	call = h.Post()
	a.Chat("ann", "fourth").Named("r4").Signal("started", "t4").After(2*second).Signal("failed", "t4", "error", "402")
	call.Throw("request 123456 failed").Throw("request 654321 failed")
	answered(a.After(10*minute-2*second), "r5", "t5")
	h.After(minute).Invoke("GET", "/api/houses/42").Log("[dispatch.gate] bot=polo hmm").Status = 503
	h.Charge(sample.InBoth, "t6", "reply", 7)
	return h
}

var savedAnswers = []struct {
	name   string
	params []string
	want   []string
}{
	{"recent_rallies", []string{"limit", "2", "thread", "b"}, []string{
		"2026-06-03T09:20:00.000Z|r3|b|ok|1|0|0|0.005|1000|hi",
		"2026-06-03T09:10:00.000Z|r2|b|filtered|0|0|1|0.00005|1000|second"}},
	{"recent_rallies", []string{"outcome", "failed", "since", "2026-06-04 09:00:00"}, []string{"2026-06-04T09:00:00.000Z|r4|a|failed|0|0|0|0|2000|fourth"}},
	{"recent_rallies", []string{"outcome", "failed", "until", "2026-06-04 09:00:00"}, nil},
	{"rally_timeline", []string{"rally", "r3"}, []string{
		"2026-06-03T09:20:00.000Z|0|stream|chat|position|||hi",
		"2026-06-03T09:20:00.000Z|0|stream|signal.dispatch.started|trace|t3||",
		"2026-06-03T09:20:01.000Z|1000|stream|pi.assistant|position|t3||hello",
		"2026-06-03T09:20:01.000Z|1000|stream|signal.dispatch.completed|trace|t3||",
		"2026-06-03T09:20:01.000Z|1000|posthog|charge|trace|t3|0.005|"}},
	{"outcomes", nil, []string{"2026-06-03T09:00:00Z|ok|2|66.7", "2026-06-03T09:00:00Z|filtered|1|33.3", "2026-06-04T09:00:00Z|failed|1|50", "2026-06-04T09:00:00Z|ok|1|50"}},
	{"why_silent", nil, []string{
		"2026-06-04T09:00:00.000Z|r4|a|failed|the dispatch failed: 402|fourth",
		"2026-06-03T09:10:00.000Z|r2|b|filtered|the gate said no to polo|second"}},
	{"why_silent", []string{"bot", "marco", "thread", "b"}, nil},
	{"gates_by_bot", nil, []string{"polo|2|0|1|1|0|1", "marco|1|1|0|0|100|0"}},
	{"gate_cost", nil, []string{"2026-06-03|2|1|1|2|0.00015|0.002|0.00005|0.000075|0"}},
	{"tools", nil, []string{"grep|2|1|50|no such file"}},
	{"reply_latency", nil, []string{"2026-06-03T00:00:00Z|2|2000|2800|2980|3000", "2026-06-04T00:00:00Z|1|1000|1000|1000|1000"}},
	{"deepest_rallies", []string{"limit", "1"}, []string{"2026-06-03T09:00:00.000Z|r1|a|2|2|2|ok|0.0021|first"}},
	{"dearest_rallies", []string{"limit", "2"}, []string{"2026-06-03T09:20:00.000Z|r3|b|0.005|1|0|0|ok|hi", "2026-06-03T09:00:00.000Z|r1|a|0.0021|2|0|2|ok|first"}},
	{"spend_by_day", nil, []string{"2026-06-03|0.00715|4|2400|242|3|0|0", "2026-06-04|0.000007|1|900|120|1|0|1"}},
	{"spend_by_thread", nil, []string{"b|0.00505|2|1200|121|1|0|0", "a|0.0021|2|1200|121|3|0|1", "|0.000007|1|900|120|0|0|0"}},
	{"spend_by_seam", nil, []string{"reply|0.007007|3|2700|360|0", "gate|0.00015|2|600|2|0"}},
	{"spend_by_key_source", nil, []string{"house|0.007007|3|2700|360|0", "worker|0.00015|2|600|2|0"}},
	{"spend_by_model", nil, []string{"anthropic/claude-haiku-4.5|0.007007|3|2700|360|0", "google/gemini-flash-lite|0.00015|2|600|2|0"}},
	{"ledger_vs_posthog", nil, []string{
		"matched|3|0.002157|0.002157|2026-06-03T09:00:00.000Z|2026-06-04T09:11:01.000Z|t6",
		"ledger_missing|1|NULL|0.005|2026-06-03T09:20:00.000Z|2026-06-03T09:20:00.000Z|t3",
		"unmetered|1|NULL|NULL|2026-06-04T09:10:00.000Z|2026-06-04T09:10:00.000Z|t5"}},
	{"worker_errors", nil, []string{
		"exception|Error: request * failed|2|2026-06-04T09:00:02.000Z|2026-06-04T09:00:02.000Z",
		"invocation|exception 200 POST /api/threads/REDACTED/entries|1|2026-06-04T09:00:00.000Z|2026-06-04T09:00:00.000Z",
		"invocation|ok 503 GET /api/houses/42|1|2026-06-04T09:11:01.000Z|2026-06-04T09:11:01.000Z"}},
	{"slowest_routes", nil, []string{"POST|/api/threads/*/entries|3|2000|2900|3000|4", "GET|/api/houses/*|1|100|100|100|4"}},
	{"spend_by_house", nil, []string{"Ops|h1|0.00505|2|0", "(unattributed)||0.002107|3|0"}},
	{"spend_by_bot", nil, []string{"marco|0.0051|2|0", "(unattributed)|0.002007|2|0", "polo|0.00005|1|0"}},
	{"findings", []string{"thread", "b"}, []string{"2026-06-03T09:20:00.000Z|NULL|error|ledger_missing|b|r3|t3|PostHog has $0.005 for this trace, and the ledger has nothing|" +
		"The insert into usage_events failed, usually on row-level security: only the service role may insert. Check the worker's Supabase key, and backfill from PostHog."}},
	{"findings_by_kind", []string{"since", "2026-06-04 09:00:01"}, []string{
		"dispatch_failed|error|1|2026-06-04T09:00:02.000Z|The dispatch failed (billing): 402",
		"worker_exception|error|2|2026-06-04T09:00:02.000Z|The worker threw Error: request 654321 failed",
		"unmetered|error|1|2026-06-04T09:10:00.000Z|A bot replied, and nothing was charged",
		"gate_unreadable|warning|1|2026-06-04T09:11:01.000Z|A gate line has no readable verdict: [dispatch.gate] bot=polo hmm"}},
	{"totals", nil, []string{"5|4|1|1000|0.007157|5|1"}},
	{"totals", []string{"thread", "b"}, []string{"2|1|0|1000|0.00505|2|0"}},
	{"totals", []string{"since", "2026-06-03 12:00:00", "until", "2026-06-03 13:00:00"}, []string{"0|0|0|NULL|0|0|0"}},
	{"totals", []string{"until", "2026-06-01 00:00:00"}, []string{"0|0|0|NULL|NULL|0|0"}},
	{"spend_over_time", nil, []string{"2026-06-03T09:00:00Z|gate|0.00015", "2026-06-03T09:00:00Z|reply|0.007", "2026-06-04T09:00:00Z|reply|0.000007"}},
	{"reconciliation_over_time", []string{"thread", "b", "minutes", "20"}, []string{"2026-06-03T09:00:00Z|matched|1", "2026-06-03T09:20:00Z|ledger_missing|1"}},
	{"unreconciled_traces", nil, []string{"2026-06-04T09:10:00.000Z|unmetered|t5|r5|a|NULL|NULL", "2026-06-03T09:20:00.000Z|ledger_missing|t3|r3|b|NULL|0.005"}},
	{"verdicts_over_time", []string{"bot", "polo"}, []string{"2026-06-03T09:00:00Z|no|1", "2026-06-04T09:00:00Z|unknown|1"}},
	{"findings_over_time", nil, []string{"2026-06-03T09:00:00Z|error|1", "2026-06-04T09:00:00Z|error|4", "2026-06-04T09:00:00Z|warning|1"}},
	{"severe_findings", []string{"since", "2026-06-04 09:05:00"}, []string{
		"unmetered|1|2026-06-04T09:10:00.000Z|A bot replied, and nothing was charged|r5|The server that answered runs code from before metering. Deploy the current worker."}},
	{"worker_over_time", nil, []string{"2026-06-03T09:00:00Z|ok|2", "2026-06-04T09:00:00Z|exception|1", "2026-06-04T09:00:00Z|ok|1"}},
	{"conductor_over_time", nil, []string{"2026-06-03T09:00:00Z|advanced|1", "2026-06-03T09:00:00Z|idle|1", "2026-06-03T09:00:00Z|other line|1", "2026-06-03T09:00:00Z|waiting|2"}},
	{"conductor_news", nil, []string{"2026-06-03T09:20:04.000Z|info|[loop] started"}},
	{"events_over_time", []string{"until", "2026-06-04 00:00:00"}, []string{
		"2026-06-03T09:00:00Z|conductor|5", "2026-06-03T09:00:00Z|ledger|3", "2026-06-03T09:00:00Z|posthog|4", "2026-06-03T09:00:00Z|stream|16", "2026-06-03T09:00:00Z|wrangler|5"}},
	{"source_lag", []string{"since", "2026-06-04 00:00:00"}, []string{"ledger|2026-06-04T09:11:01.000Z|NULL", "posthog|2026-06-04T09:11:01.000Z|NULL", "wrangler|2026-06-04T09:11:01.000Z|NULL"}},
	{"blind_spots", []string{"since", "2026-06-03 09:10:00", "until", "2026-06-03 09:20:05"}, []string{
		"conductor|2026-06-03T09:10:00.000Z|2026-06-03T09:20:02.000Z|10 minutes and 2 seconds|uncollected|"}},
	{"rejects_by_reason", nil, []string{"ledger|created_at \"soon\" is not a date and time|1|late.csv:3"}},
	{"schema", []string{"view", "agents"}, []string{
		"agents|One row per agent that is in arbe's agents table or has replied. Any other author counts as a person|agent_id|String|The agent",
		"agents|One row per agent that is in arbe's agents table or has replied. Any other author counts as a person|name|String|Its name in the agents table, or empty",
		"agents|One row per agent that is in arbe's agents table or has replied. Any other author counts as a person|is_bot|Bool|" +
			"The agents table says so or, if it lacks this agent, the agent has written a pi.assistant"}},
	{"join_health", nil, []string{"3|1|4|1|5|1|0|0|0"}},
}

func TestSavedQueries(t *testing.T) {
	store := newStore(t).History(twoDays()).
		File("threads.csv", "id,name,status,house_id\nb,Billing,idle,h1\n", normalize.Input{}).File("houses.csv", "id,name\nh1,Ops\n", normalize.Input{}).
		File("late.csv", "id,created_at,seam,key_source,cost_usd,trace_id\n\nx,soon,gate,house,1,t9\n", normalize.Input{})
	store.Expect("SELECT DISTINCT thread_name, house_id, house_name FROM rallies", "Billing|h1|Ops", "||")
	all, err := queries.All("")
	storetest.Must(t, err)
	for _, query := range all {
		if isTethers(query) {
			continue // TestTetherSavedQueries insists on these.
		}
		t.Run(query.Name, func(t *testing.T) {
			tested := false
			for _, answer := range savedAnswers {
				if answer.name != query.Name {
					continue
				}
				tested = true
				if got := store.In(t).Rows(query.SQL, answer.params...); !slices.Equal(got, answer.want) {
					t.Errorf("with %v:\n%s\nwant\n%s", answer.params, strings.Join(got, "\n"), strings.Join(answer.want, "\n"))
				}
			}
			if !tested || query.Title == "" || query.Description == "" {
				t.Error("a saved query needs a title, a description and a test")
			}
		})
	}
}

func TestEveryViewAndColumnHasAComment(t *testing.T) {
	const views = "(SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View')"
	newStore(t).Expect("SELECT count() >= 9 FROM "+views, "1").
		Expect("SELECT name FROM system.tables WHERE database = currentDatabase() AND name IN " + views + " AND comment = ''").
		Expect("SELECT table, name FROM system.columns WHERE database = currentDatabase() AND table IN " + views + " AND comment = ''")
}

func TestOwnQueries(t *testing.T) {
	folder := t.TempDir()
	text := "\ufeff-- title: Mine\r\n-- param: n = 3 -- how many\r\n-- param: who = 'a b'\r\n-- Not {this:String}\r\nSELECT {n:UInt8}, {who:String}, {id:UUID}, '{nor:String}'"
	storetest.Must(t, os.WriteFile(filepath.Join(folder, "tools.SQL"), []byte(text), 0o600))
	all, err := queries.All(folder)
	storetest.Must(t, err)
	mine := all[slices.IndexFunc(all, func(q queries.Saved) bool { return q.Name == "tools" })]
	want := []queries.Param{{Name: "n", Type: "UInt8", Default: "3", Help: "how many"}, {Name: "who", Type: "String", Default: "a b"}, {Name: "id", Type: "UUID", Required: true}}
	if mine.Title != "Mine" || !slices.Equal(mine.Params, want) {
		t.Errorf("got %+v", mine)
	}
	for given, complaint := range map[string]string{"n": "needs --param id=", "id": ""} {
		if _, err := mine.Bind(map[string]string{given: "1"}); (err == nil) != (complaint == "") || err != nil && !strings.Contains(err.Error(), complaint) {
			t.Errorf("given %s: %v", given, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(queries.BuiltIn("recent_rallies").SQL)
	f.Add("-- param: a = '\nSELECT {a:String}")
	f.Fuzz(func(t *testing.T, text string) {
		query, given := queries.Parse("q", text), map[string]string{}
		for _, param := range query.Params {
			given[param.Name] = "x"
		}
		if bound, err := query.Bind(given); err != nil || len(bound) != len(query.Params) {
			t.Errorf("%v binds as %v, %v", query.Params, bound, err)
		}
	})
}
