package normalize

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var inThread = Input{Thread: "t1"}

func entry(id string, after int, payload string) string {
	return fmt.Sprintf(`{"id":%q,"ts":%d,"payload":%s}`, id, t0+after, payload)
}

func chat(id string, after int) string { return entry(id, after, `{"type":"chat","text":"hi"}`) }

func TestStreamPayloads(t *testing.T) {
	for _, c := range []struct {
		payload, kind, level, message, trace string
		attrs                                attrs
	}{
		{`{"type":"chat","text":"caf\u00e9\n\ud83c\udfbe \ud83d"}`, "chat", "info", "café\n🎾 \ufffd", "", attrs{}},
		{`{"type":"pi.chunk","delta":"he","message":{"usage":{"input":5}}}`, "pi.chunk", "info", "he", "", attrs{}},
		{
			`{"type":"pi.assistant","message":{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"a"},` +
				`{"type":"toolCall","name":"read"},{"type":"text","text":"b"},{"type":"toolCall","name":"run"}],"model":"m","provider":"p",` +
				`"stopReason":"toolUse","usage":{"input":10,"output":2,"cacheRead":0,"cost":{"total":1.23e-06}}}}`,
			"pi.assistant", "info", "a\nb", "",
			attrs{
				"stop_reason": "toolUse", "model": "m", "provider": "p", "input_tokens": "10", "output_tokens": "2",
				"cache_read_tokens": "0", "estimated_usd": "0.00000123", "tools": "read,run",
			},
		},
		{
			`{"type":"pi.assistant","stopReason":"error","errorMessage":"402","content":[],"usage":{"cost":{"total":-12}}}`,
			"pi.assistant", "error", "402", "", attrs{"stop_reason": "error", "error": "402"},
		},
		{
			`{"type":"pi.tool_result","message":{"toolName":"shot","toolCallId":"c1","isError":true,"content":[{"type":"image","data":"AAAA"},{"type":"text","text":"no"}]}}`,
			"pi.tool_result", "error", "no", "", attrs{"tool": "shot", "tool_call_id": "c1", "is_error": "true"},
		},
		{`{"type":"pi.tool_result","message":{"isError":false,"content":"ok"}}`, "pi.tool_result", "info", "ok", "", attrs{}},
		{`{"type":"signal.dispatch.skipped","traceId":"a","reason":"brand_new"}`, "signal.dispatch.skipped", "info", "brand_new", "a", attrs{"reason": "brand_new"}},
		{`{"type":"signal.dispatch.failed","trace_id":"b","error":{"message":"boom"}}`, "signal.dispatch.failed", "error", "boom", "b", attrs{"error": "boom"}},
		{`{"type":"signal.thread.status_changed","status":"failed"}`, "signal.thread.status_changed", "error", "failed", "", attrs{"status": "failed"}},
		{`{"type":"signal.house.moved","childThreadId":"t2"}`, "signal.house.moved", "info", "", "", attrs{"child_thread_id": "t2"}},
		{`{"type":"not a name"}`, "unknown", "info", "", "", attrs{}},
	} {
		t.Run(c.kind, func(t *testing.T) {
			raw := `{"id":"e1","ts":1780495509123,"authorId":"ann","payload":` + c.payload + "}"
			got := only(t, read(t, raw, inThread).events)
			equal(t, "event", got, kept{
				ID: got.ID, Time: t0 + 123, Source: Stream, Kind: c.kind, Level: c.level, Trace: c.trace, Thread: "t1", Agent: "ann",
				Message: c.message, Raw: raw, EntryID: "e1", Attrs: c.attrs, Flags: LeadingRun,
			})
		})
	}
}

func TestStreamFileForms(t *testing.T) {
	a, b, c := chat("a", 0), chat("b", 0), chat("c", 5)
	want := read(t, a+"\n"+b+"\n"+c+"\n", inThread).events
	equal(t, "entries", len(want), 3)
	for name, text := range map[string]string{
		"array":        "[" + a + "," + b + "," + c + "]",
		"back to back": "[" + a + "][][" + b + "," + c + "]",
		"wrapped":      `{"count":3,"entries":[` + a + "," + b + "," + c + `],"next":null}`,
		"batches":      "[[" + a + "],[" + b + "," + c + "]]",
		"indented":     strings.NewReplacer("{", "{\r\n  ", `,"`, ",\r\n  \"", `":`, `": `).Replace("[\n" + a + ",\n" + b + ",\n" + c + "\n]"),
	} {
		equal(t, name, read(t, text, inThread).events, want)
	}
}

func TestStreamOrder(t *testing.T) {
	type place struct {
		ordinal  uint32
		position uint64
		flags    Flags
		detail   uint8
	}
	places := func(r *recorder) []place {
		return each(r.events, func(e kept) place { return place{e.Ordinal, e.Position, e.Flags, e.Detail} })
	}
	withSeq := strings.Replace(chat("e", 9), "{", `{"seq":41,`, 1)
	text := "[" + strings.Join([]string{chat("a", 0), chat("b", 0), chat("c", 1), chat("d", 1), withSeq}, ",") + "]"
	equal(t, "file", places(read(t, text, inThread)),
		[]place{{0, 0, LeadingRun, 0}, {1, 0, LeadingRun, 0}, {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 42, 0, 2}})

	live := readLoosely(t, `[7,`+chat("a", 0)+`,{"type":"text","text":"x"},[{},{}],`+chat("b", 1)+"]",
		Input{Source: Stream, Thread: "t1", Live: true, FirstPosition: 10})
	equal(t, "a message that is no entry keeps its position", places(live), []place{{0, 11, LeadingRun, 3}, {0, 14, 0, 3}})
	equal(t, "records", live.tally.Records, 5)
	equal(t, "spans", live.spans, nil)
}

func TestThreadNamed(t *testing.T) {
	for name, want := range map[string]string{
		"in/arbe-thread-t1.json":                    "t1",
		"arbe-thread-t1 (1).json":                   "t1",
		"arbe-thread-t1.part2.json.gz":              "t1",
		"arbe-thread-t1-copy.json":                  "t1",
		"arbe-thread-my-party.json":                 "my-party",
		`C:\in\arbe-thread-` + threadID + "_b.json": threadID,
		"entries " + threadID + " copy 2.json":      threadID,
		"arbe-thread-t1/0001.json":                  "t1",
		threadID + "/entries.json":                  "",
		"entries.json":                              "",
	} {
		equal(t, name, threadNamed(name), want)
	}
}

func TestStreamThreadsAndSpans(t *testing.T) {
	other := strings.Replace(chat("a", 7), "{", `{"threadId":"t2",`, 1)
	text := chat("a", 0) + other + chat("b", 20)
	out := read(t, text, Input{Name: "arbe-thread-ignored.json", Thread: "t1"})
	equal(t, "threads", each(out.events, func(e kept) string { return e.Thread }), []string{"t1", "t2", "t1"})
	equal(t, "one entry id in two threads", len(out.stored()), 3)
	equal(t, "spans", out.spans, []Span{
		{Source: Stream, Thread: "t1", Since: t0, Until: modified.UnixMilli(), How: "file"},
		{Source: Stream, Thread: "t2", Since: t0 + 7, Until: modified.UnixMilli(), How: "file"},
	})

	covered := read(t, chat("a", 0), Input{Thread: "t1", CoversSince: time.UnixMilli(t0 - 9), CoversUntil: time.UnixMilli(t0 + 9)})
	equal(t, "stated", only(t, covered.spans), Span{Source: Stream, Thread: "t1", Since: t0, Until: t0 + 9, How: "covers"})

	cut := readLoosely(t, "["+chat("a", 0)+","+chat("b", 4), inThread)
	equal(t, "a cut file proves no silence", only(t, cut.spans).Until, t0+4)
	contains(t, only(t, cut.rejects).Reason, "before its list is closed")
}
