package normalize

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func tailItemAt(after int, url string, messages ...string) string {
	logs := each(messages, func(message string) string {
		quoted, _ := json.Marshal(message)
		return fmt.Sprintf(`{"message":[%s],"level":"log","timestamp":%d}`, quoted, t0+after+5)
	})
	return fmt.Sprintf(`{"outcome":"ok","logs":[%s],"eventTimestamp":%d,"event":{"request":{"url":%q,"method":"POST"}}}`+"\n",
		strings.Join(logs, ","), t0+after, url)
}

func TestWranglerSample(t *testing.T) {
	out := read(t, sample(t, "wrangler-tail.json"), Input{})
	equal(t, "tally", out.tally, Tally{Records: 18, Events: map[Source]int64{Wrangler: 31}, Since: t0 + 123, Until: t0 + 4644})
	equal(t, "distinct", len(out.stored()), 31)
	equal(t, "messages", each(out.events[:8], func(e kept) string { return e.Level + " " + e.Message }), []string{
		"info POST https://demo.example/args",
		`info [dispatch.turn] {"tools":4,"nested":{"a":{"b":{"c":1}}}} 7 null null true`,
		"error failed: Error: boom", "warn line one\nline two", "info %s=%d n 3",
		"debug [object Map] 10 null 1970-01-01T00:00:00.000Z", "info ", "info lone \ufffd surrogate, nul \x00, esc red",
	})
	equal(t, "triggers", slices.Compact(each(out.ofKind(kindInvocation), func(e kept) string { return e.Attrs["trigger"] })),
		strings.Fields("fetch cron alarm queue email rpc tail websocket unknown fetch"))

	post := out.ofKind(kindInvocation)[3]
	equal(t, "invocation", post.Attrs, attrs{
		"method": "POST", "url": "https://demo.example/api/threads/REDACTED/entries", "path": "/api/threads/REDACTED/entries",
		"status": "201", "outcome": "ok", "script": "demo-www", "wall_ms": "0", "cpu_ms": "0", "trigger": "fetch",
	})
	gate := only(t, out.ofKind(kindGate))
	equal(t, "gate", gate, kept{
		ID: gate.ID, Invocation: post.ID, Time: t0 + 3129, InvokedAt: t0 + 3123, Source: Wrangler, Kind: kindGate, Level: "info",
		Message: "[dispatch.gate] bot=marco verdict=yes", Attrs: attrs{"bot": "marco", "verdict": "yes"}, Ordinal: 1, Detail: 1,
		Raw: `{"message":["[dispatch.gate] bot=marco verdict=yes"],"level":"log","timestamp":1780495512129}`,
	})
	exception := only(t, out.ofKind(kindException))
	equal(t, "exception", []string{exception.Level, exception.Attrs["name"], exception.Message}, []string{"error", "TypeError", "TypeError: made-up failure"})
}

func TestTailWorkerSample(t *testing.T) {
	out := read(t, sample(t, "tail-worker-batches.jsonl"), Input{})
	equal(t, "invocations", len(out.ofKind(kindInvocation)), 4)
	equal(t, "gate", only(t, out.ofKind(kindGate)).Attrs, attrs{"bot": "marco", "verdict": "yes"})
}

func TestLogpush(t *testing.T) {
	tail := read(t, `{"eventTimestamp":1780495509000,"event":{"request":{"headers":{"cf-ray":"8a1-AMS"}}},
		"logs":[{"message":["a"],"timestamp":1780495509001}],"exceptions":[{"name":"E","message":"m","timestamp":1780495509002}]}`, Input{})
	push := read(t, `{"content":"tests"}
{"EventTimestampMs":1780495509000,"Event":{"RayID":"8a1"},"Logs":[{"Message":["a"]}],"Exceptions":[{"Name":"E","Message":"m"}]}`, Input{})
	equal(t, "ids", push.ids(), tail.ids())
	equal(t, "a line with no time", []int64{push.events[1].Time, int64(push.events[1].Flags)}, []int64{t0, int64(Untimed)})

	noLogs := read(t, `{"EventTimestampMs":"2026-06-03T14:05:09Z","Event":{"RayID":"8a1"},"Exceptions":[{"Name":"E"}]}`, Input{})
	equal(t, "an exception's id without the logs", noLogs.events[1].ID, tail.events[2].ID)
	equal(t, "the probe alone", read(t, `{"content":"tests"}`, Input{Source: Wrangler}).tally.Records, 0)
}

func TestInvocationsShareASoleID(t *testing.T) {
	ids := func(url string, messages ...string) []string {
		return each(read(t, tailItemAt(0, url, messages...), Input{}).events, func(e kept) string { return e.Trace + "/" + e.Thread })
	}
	equal(t, "one", ids("https://a/api/threads/REDACTED/entries", "traceId=a", "x", "thread=t trace=undefined"), []string{"a/t", "a/t", "a/t", "a/t"})
	equal(t, "several", ids("https://a/api/threads/t1/entries", "trace=a", "x", "trace=b"), []string{"/t1", "a/t1", "/t1", "b/t1"})
	equal(t, "a route", ids("https://a/api/threads/search?thread=x"), []string{"/"})
}

func TestLookalikeInvocationsStayTwo(t *testing.T) {
	item := tailItemAt(0, "https://a/", "x")
	equal(t, "distinct", len(read(t, item+tailItemAt(1, "https://b/")+item, Input{}).stored()), 5)
}

func TestWranglerGaps(t *testing.T) {
	notice := func(kind string, after int) string {
		return fmt.Sprintf(`{"eventTimestamp":%d,"event":{"type":%q}}`, t0+after, kind)
	}
	truncated := strings.Replace(tailItemAt(900, "/", "x"), "{", `{"truncated":true,"wallTime":50,`, 1)
	out := read(t, notice("overload", 0)+notice("overload", 50)+notice("overload-stop", 100)+notice("overload", 800)+truncated, Input{Live: true})
	gap := func(how string, since, until int64) Span {
		return Span{Source: Wrangler, Since: t0 + since, Until: t0 + until, How: how, Gap: true}
	}
	equal(t, "gaps", out.spans, []Span{
		gap("sampling", 0, 0), gap("sampling", 0, 100), gap("sampling", 800, 800), gap("truncated", 905, 950), gap("sampling", 800, 905),
	})
}

func TestLogLines(t *testing.T) {
	for _, c := range []struct {
		line, kind string
		attrs      attrs
	}{
		{"[dispatch.gate] agent=@józef decision=NO", kindGate, attrs{"agent": "@józef", "decision": "NO", "bot": "józef", "verdict": "no"}},
		{"[dispatch.gate] @marco -> YES.", kindGate, attrs{"bot": "marco", "verdict": "yes"}},
		{"[dispatch.gate] no answer, NOTHING, NO_KEY from a@b.c", kindGate, attrs{"verdict": "unknown"}},
		{"[dispatch.gate] asked YES or NO", kindGate, attrs{"verdict": "unknown"}},
		{"[dispatch.gate] verdict=maybe YES", kindGate, attrs{"verdict": "unknown", "verdict_text": "maybe"}},
		{"[dispatch.gate] (bot=a,verdict=true)", kindGate, attrs{"bot": "a", "verdict": "yes"}},
		{`[dispatch.gate] {"bot":"a \"b\"","verdict":false,"why":null}`, kindGate, attrs{"bot": `a "b"`, "verdict": "no"}},
		{"[dispatch.gate] {\n  bot: 'a, b',\n  'x-y': \"it's\",\n  verdict: 'yes'\n}", kindGate, attrs{"bot": "a, b", "x_y": "it's", "verdict": "yes"}},
		{"[dispatch.turn] done: tools=a,b,c, rounds=2/8 calls=[]", kindTurn,
			attrs{"tools": "3", "tools_list": "a,b,c", "rounds": "2", "rounds_list": "2/8", "calls": "0", "calls_list": "[]"}},
		{"[dispatch.turn] tools=none calls=[run(a, b), read] rounds=undefined", kindTurn, attrs{"tools": "0", "calls": "2", "calls_list": "[run(a, b), read]"}},
		{"[dispatch.turn] { tools: [ 'a', 'b' ], calls: [Array] }", kindTurn, attrs{"tools": "2", "tools_list": "[ 'a', 'b' ]"}},
		{`[usage] keySource=house note="two words" face=:( a=1 a=2 empty=`, "usage", attrs{"key_source": "house", "note": "two words", "face": ":(", "a": "1"}},
		{"[invocation] GET /x?page=2&size=3", kindLog, attrs{}},
		{"[12:00] late", kindLog, attrs{}},
	} {
		got := read(t, tailItemAt(0, "/", c.line), Input{}).events[1]
		equal(t, c.line, got.Kind, c.kind)
		equal(t, c.line, got.Attrs, c.attrs)
	}
}

func TestAttributesAreCapped(t *testing.T) {
	line := "[dispatch.gate] long=" + strings.Repeat("é", maxAttrBytes)
	for i := range 3 * maxAttrs {
		line += fmt.Sprintf(" k%d=v", i)
	}
	got := read(t, tailItemAt(0, "/", line), Input{}).events[1].Attrs
	equal(t, "count, with the verdict", len(got), maxAttrs+1)
	equal(t, "long value", got["long"], strings.Repeat("é", maxAttrBytes/2))
}

func TestMapping(t *testing.T) {
	m := DefaultMapping()
	m.GateTags, m.Yes = []string{"ambient"}, []string{"speak"}
	m.GatePattern = `(?P<bot>\w+) will (?P<verdict>\w+) in (?P<thread>\S+)`
	m.Ledger.Cost, m.EntryTrace = []string{"PriceUSD"}, []string{"meta.trace"}
	if err := m.Compile(); err != nil {
		t.Fatal(err)
	}
	in := Input{Mapping: m, Thread: "t1"}
	gate := only(t, read(t, tailItemAt(0, "/", "[ambient] polo will speak in t9"), in).ofKind(kindGate))
	equal(t, "gate", []any{gate.Attrs, gate.Thread}, []any{attrs{"bot": "polo", "verdict": "yes"}, "t9"})
	equal(t, "cost", only(t, read(t, "created_at,PriceUSD\n2026-06-03T14:05:09Z,2\n", in).events).Attrs["cost_usd"], "2")
	equal(t, "trace", only(t, read(t, strings.Replace(chat("a", 0), "{", `{"meta":{"trace":"x"},`, 1), in).events).Trace, "x")

	for _, pattern := range []string{"(", "(yes|no)"} {
		if m.GatePattern = pattern; m.Compile() == nil {
			t.Errorf("the pattern %q was accepted", pattern)
		}
	}
}
