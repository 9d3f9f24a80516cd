package normalize

import (
	"encoding/hex"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestUnreadableInputs(t *testing.T) {
	for _, c := range []struct {
		text string
		in   Input
		says string
	}{
		{"Dear diary,\nnothing happened.\n", Input{}, "--source sandbox"},
		{strings.Repeat("noise\n", 2*maxHeldRejects), Input{}, "no known kind"},
		{`{"name":"a package"}`, Input{}, "--source"},
		{"PK\x03\x04\x00\x00", Input{}, "not text"},
		{chat("a", 0), Input{Name: "entries.json"}, "--thread"},
		{"a line", Input{Source: Sandbox}, "--thread"},
		{`[{"type":"text","text":"hello"}]`, inThread, "arbe thread entries list"},
		{"ann: hello\npolo: hi\n", Input{Name: "arbe-thread-t1.txt"}, "arbe thread entries list"},
		{"14:05 ann hello\n14:05 signal.dispatch.started\n", Input{}, "arbe thread entries list"},
		{`["u1","$ai_generation",0.5]` + "\n", Input{}, "posthog-cli exp query run --debug"},
		{"[0.5,3]\n", Input{}, "posthog-cli exp query run --debug"},
		{`[["u1",0.5]]`, Input{Source: PostHog}, "posthog-cli exp query run --debug"},
		{prettyHeader, Input{}, "--tz"},
		{"GET /x - Ok @ 03/06/2026, 16:05:09\n", inUTC, "--date-order"},
		{"GET /x - Ok @ 6/3/2026, 2:05:09 PM\n", Input{}, "--date-order"},
		{"created_at,cost_usd\n03/06/2026 14:05,1\n", Input{}, "--date-order"},
		{"seam,cost_usd\ngate,1\n", Input{}, "created_at"},
		{"a,b\n1,2\n", Input{Source: Ledger}, "cost_usd"},
		{"id,value\n1,x\n", Input{Name: "secrets.csv"}, "never read"},
		{`{"id":1,"key_hash":"x"}`, Input{}, "never read"},
		{`{"id":1,"name":"x"}`, Input{Source: Postgres}, "name the file after its table"},
		{"", Input{Source: "syslog"}, "--source takes"},
		{"", Input{DateOrder: "ymd"}, "--date-order takes"},
	} {
		out, err := tryRead(strings.NewReader(c.text), c.in)
		if _, ok := errors.AsType[*InputError](err); !ok {
			t.Errorf("%.40q: got %v, want an InputError", c.text, err)
			continue
		}
		contains(t, err.Error(), c.says)
		equal(t, "given out", len(out.events)+len(out.rejects)+len(out.spans), 0)
	}
}

func TestEmptyInputs(t *testing.T) {
	for _, text := range []string{"", " \n\r\n", "\ufeff", "[]", "[ ]\n[]", `{"rows":[]}`, `{"columns":["uuid"],"results":[]}`, "id,created_at,cost_usd,trace_id\n"} {
		out := read(t, text, Input{})
		equal(t, text, []int{len(out.events), len(out.spans), int(out.tally.Records)}, []int{0, 0, 0})

		stated := read(t, text, Input{Source: Ledger, CoversSince: time.UnixMilli(t0), CoversUntil: time.UnixMilli(t0 + 5)})
		equal(t, text, stated.spans, []Span{{Source: Ledger, Since: t0, Until: t0 + 5, How: "covers"}})
	}
}

func TestReadingResumesAfterDamage(t *testing.T) {
	a, b, c := chat("a", 0), chat("b", 1), chat("c", 2)
	indent := strings.NewReplacer(`{"id"`, "{\n    \"id\"", `,"`, ",\n    \"", "}}", "}\n}\n").Replace
	for _, test := range []struct{ name, text, origin, raw string }{
		{"cut line", a + "\n" + b[:20] + "\n" + c, "f:2", b[:20]},
		{"cut before a value", a + "\n" + `{"id":` + "\n" + c + "\n", "f:2", `{"id":`},
		{"cut and appended to", a + "\n" + b[:20] + c, "f:2", b[:20]},
		{"cut at the end", a + c + "\n" + b[:20], "f:2", b[:20]},
		{"cut at the start", b[20:] + "\n" + a + c, "f:1", b[20:]},
		{"in a one-line array", "[" + a + `,{"id":"b","ts":12x,"payload":{"type":"chat"}},` + c + "]", "f:1", `{"id":"b","ts":12x,"payload":{"type":"chat"}}`},
		{"last in an array", "[" + a + ",{oops}]\n[" + c + "]", "f:1", "{oops}]"},
		{"indented", indent(a) + "{\n    \"id\": nope,\n    \"x\": {\n    }\n}\n" + indent(c), "f:7", "{\n    \"id\": nope,\n    \"x\": {\n    }\n}"},
		{"error text", a + "\n\n✘ [ERROR] Error: lost\n\n    at [x]\n🪵  Logs were written to \"x\"\n" + c, "f:3", "✘ [ERROR] Error: lost\n    at [x]"},
		{"another kind of object", a + "\n" + `{"error":"busy"}` + c, "f:2", `{"error":"busy"}`},
		{"a bad time", a + "\n" + strings.Replace(b, "1780495509001", "5", 1) + c, "f:2", strings.Replace(b, "1780495509001", "5", 1)},
		{"too deep", a + `{"a":` + strings.Repeat("[", 600) + "\n" + c, "f:1", `{"a":` + strings.Repeat("[", 600)},
	} {
		t.Run(test.name, func(t *testing.T) {
			in := Input{Name: "f", Thread: "t1"}
			out := readLoosely(t, test.text, in)
			equal(t, "entries", each(out.events, func(e kept) string { return e.EntryID }), []string{"a", "c"})
			reject := only(t, out.rejects)
			equal(t, "reject", []any{reject.Source, reject.Origin, string(reject.Raw)}, []any{Stream, test.origin, test.raw})
			equal(t, "tally", []int64{out.tally.Records, out.tally.Rejects}, []int64{3, 1})
			equal(t, "id when read again", only(t, readLoosely(t, test.text, in).rejects).ID, reject.ID)
		})
	}
}

func TestReadingResumesAmongRowsOfCells(t *testing.T) {
	const row = `["2026-06-03T14:05:09Z",1]`
	out := readLoosely(t, `{"columns":["timestamp","$ai_total_cost_usd"],"results":[`+row+`,["x",oops],`+row+`,[1],`+row+`],"types":[]}`, Input{})
	equal(t, "events", len(out.events), 3)
	equal(t, "rejects", each(out.rejects, func(r Reject) string { return string(r.Raw) }), []string{`["x",oops]`, "[1]"})
}

// repeated yields text n times without holding it all.
func repeated(text string, n int) io.Reader {
	parts := make([]io.Reader, n)
	for i := range parts {
		parts[i] = strings.NewReader(text)
	}
	return io.MultiReader(parts...)
}

func TestRecordLimit(t *testing.T) {
	megabyte := strings.Repeat("x", 1<<20)
	for start, end := range map[string]string{`{"id":"`: `"}`, "text": ""} {
		out, err := tryRead(io.MultiReader(strings.NewReader(chat("a", 0)+"\n"+start), repeated(megabyte, 65), strings.NewReader(end+"\n"+chat("b", 0))), inThread)
		equal(t, "error", err, nil)
		equal(t, "events", len(out.events), 2)
		reject := only(t, out.rejects)
		equal(t, "reject", []any{reject.Reason, len(reject.Raw)}, []any{tooLarge, maxRejectBytes})
	}
}

func TestLongListsAreStreamed(t *testing.T) {
	const blocks, perBlock = 80, 1000
	padding := strings.Repeat("x", 1000)
	for start, row := range map[string]string{
		`{"rows":[`: `{"id":1,"created_at":1780495509,"cost_usd":1,"pad":"` + padding + `"}`,
		`{"columns":["id","created_at","cost_usd","pad"],"results":[`: `[1,1780495509,1,"` + padding + `"]`,
	} {
		from := io.MultiReader(strings.NewReader(start), repeated(strings.Repeat(row+",", perBlock), blocks), strings.NewReader(row+"]}"))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		tally, err := Read(from, Input{}, discard{})
		runtime.ReadMemStats(&after)
		equal(t, "read", []any{err, tally.Events[Ledger], tally.Rejects}, []any{nil, int64(blocks*perBlock + 1), int64(0)})
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
			t.Errorf("80 MB of rows allocated %d bytes", allocated)
		}
	}
}

func TestEncodings(t *testing.T) {
	text := entry("a", 0, `{"type":"chat","text":"日本語 🎾"}`) + "\r\n"
	want := read(t, text, inThread).events
	equal(t, "UTF-8 with a mark", read(t, "\ufeff"+text, inThread).events, want)
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		equal(t, "UTF-16", read(t, encoded, inThread).events, want)
	}
	equal(t, "invalid UTF-8", only(t, read(t, entry("a", 0, "{\"type\":\"chat\",\"text\":\"caf\xe9\"}"), inThread).events).Message, "caf\ufffd")
}

func TestRecordsAreGivenOutWithoutWaiting(t *testing.T) {
	for _, text := range []string{chat("a", 0), "[" + chat("a", 0), flyText("09", "x"), "created_at,cost_usd\n1780495509,1\n", `{"rows":[` + ledgerObject} {
		out, checked := &recorder{}, false
		_, err := Read(pipe(text[:9], ErrIdle, text[9:], func() {
			checked = true
			equal(t, text, len(out.events), 1)
		}), inThread, out)
		equal(t, "finished", []any{err, checked}, []any{nil, true})
	}
}

func TestPipeSpansGrow(t *testing.T) {
	out := &recorder{}
	_, err := Read(pipe(flyText("09", "a"), ErrIdle, ErrIdle, "oops\n", ErrIdle, func() {
		equal(t, "rejects at the idle", len(out.rejects), 1)
	}, flyText("11", "b")), Input{}, out)
	equal(t, "error", err, nil)
	equal(t, "spans", out.spans, []Span{
		{Source: Conductor, Since: t0, Until: t0 + 999, How: "pipe"}, {Source: Conductor, Since: t0, Until: t0 + 2999, How: "pipe"},
	})
}

func TestABrokenReaderLeavesNoHalfRecord(t *testing.T) {
	broken := errors.New("connection reset")
	for _, text := range []string{"created_at,cost_usd\n1780495509,12\n1780495509,1", "[" + ledgerObject + "," + ledgerObject[:30]} {
		out, err := tryRead(pipe(text, broken), Input{})
		equal(t, text, []any{err, len(out.events), len(out.rejects)}, []any{broken, 1, 0})
	}
}

type failingSink struct {
	discard
	calls int
}

func (s *failingSink) Event(*Event) error {
	s.calls++
	return io.ErrShortWrite
}

func TestASinkFailureStopsTheRead(t *testing.T) {
	sink := &failingSink{}
	_, err := Read(strings.NewReader(sample(t, "wrangler-tail.json")), Input{}, sink)
	equal(t, "result", []any{err, sink.calls}, []any{io.ErrShortWrite, 1})
}

func TestConcurrentReads(t *testing.T) {
	var group sync.WaitGroup
	for _, text := range everyForm(t) {
		want := read(t, text, inThread).events
		group.Go(func() {
			for range 20 {
				out, err := tryRead(strings.NewReader(text), Input{Thread: "t1", Modified: modified})
				equal(t, "events", []any{out.events, err}, []any{want, nil})
			}
		})
	}
	group.Wait()
}

// A changed ID would duplicate every stored record that is read again.
func TestIDsAreStable(t *testing.T) {
	got := each([]string{chat("a", 0), tailItemAt(0, "/"), flyText("09", "x"), ledgerObject, posthogObject}, func(text string) string {
		id := only(t, read(t, text, inThread).events).ID
		return hex.EncodeToString(id[:4])
	})
	equal(t, "ids", got, strings.Fields("be2583b9 0c72d3a0 a4d2a07b 8e6a56b6 ea68689c"))
}
