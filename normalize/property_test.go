package normalize

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// check runs a property with a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, property)
}

// everyForm is a faultless input in each form.
func everyForm(t tester) []string {
	forms := []string{
		"[" + chat("a", 0) + "][" + chat("b", 0) + "]", flyText("09", "a=1") + flyText("09", "é"), "id,status,sandbox_id\nt1,idle,s1\n",
		sample(t, "wrangler-tail.json"), sample(t, "tail-worker-batches.jsonl"),
		sample(t, "wrangler-pretty-en_US-UTC.txt"), sample(t, "wrangler-pretty-stderr.txt"),
	}
	for _, named := range []map[string]string{ledgerForms, posthogForms} {
		for _, name := range slices.Sorted(maps.Keys(named)) {
			forms = append(forms, named[name])
		}
	}
	return forms
}

func TestChunksAndIdlesDoNotMatter(t *testing.T) {
	forms := everyForm(t)
	check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(forms).Draw(t, "text")
		var steps []any
		for rest := text; rest != ""; {
			n := min(len(rest), rapid.IntRange(1, 200).Draw(t, "size"))
			if steps, rest = append(steps, rest[:n]), rest[n:]; rapid.Bool().Draw(t, "idle") {
				steps = append(steps, ErrIdle)
			}
		}
		want := read(t, text, inThread)
		got, err := tryRead(pipe(steps...), Input{Thread: "t1", Modified: modified})
		equal(t, "faults", []any{err, len(got.rejects)}, []any{nil, 0})
		equal(t, "stored", got.stored(), want.stored())
		equal(t, "counts", []any{got.tally.Records, got.tally.Events}, []any{want.tally.Records, want.tally.Events})
	})
}

type object = map[string]any

func marshal(v any) string {
	text, _ := json.MarshalIndent(v, "", "    ")
	return string(text) + "\n"
}

var (
	// Few values, so that look-alike records are common.
	someMillis = rapid.Map(rapid.Int64Range(0, 3), func(n int64) int64 { return t0 + n*400 })
	someText   = rapid.OneOf(rapid.Just("same"), rapid.StringMatching(`[a-zé🎾][a-z ,;"=\\{\[]{0,12}[a-z]`))
)

func TestWorkerIDsAgreeAcrossForms(t *testing.T) {
	check(t, func(t *rapid.T) {
		var tail, push string
		var batch []object
		for i := range rapid.IntRange(1, 5).Draw(t, "items") {
			at, ray := someMillis.Draw(t, "at"), rapid.SampledFrom([]string{"", fmt.Sprint("ray", i)}).Draw(t, "ray")
			var logs, pushLogs []object
			for _, message := range rapid.SliceOfN(someText, 0, 3).Draw(t, "logs") {
				logs = append(logs, object{"message": []any{message, 1}, "timestamp": at + 1})
				pushLogs = append(pushLogs, object{"Message": []any{message, "1"}, "TimestampMs": at + 1})
			}
			item := object{"eventTimestamp": at, "outcome": "ok", "logs": logs,
				"event": object{"request": object{"url": "/", "method": "GET", "headers": object{"cf-ray": ray + "-AMS"}}}}
			tail, batch = tail+marshal(item), append(batch, item)
			push += marshal(object{"EventTimestampMs": at, "Outcome": "ok", "Logs": pushLogs,
				"Event": object{"RayID": ray, "Request": object{"URL": "/", "Method": "GET"}}})
		}
		want := read(t, tail, Input{})
		equal(t, "distinct", len(want.stored()), len(want.events))
		equal(t, "Logpush", read(t, push, Input{}).ids(), want.ids())
		equal(t, "Tail Worker", read(t, marshal(batch), Input{}).ids(), want.ids())
	})
}

func TestConductorIDsAgreeAcrossForms(t *testing.T) {
	check(t, func(t *rapid.T) {
		var text, objects string
		for _, at := range slices.Sorted(slices.Values(rapid.SliceOfN(someMillis, 1, 8).Draw(t, "times"))) {
			message := someText.Draw(t, "message")
			text += flyText(time.UnixMilli(at).Format("05"), message)
			objects += marshal(object{"instance": "m1", "message": message, "timestamp": time.UnixMilli(at)})
		}
		want := read(t, text, Input{})
		equal(t, "distinct", len(want.stored()), len(want.events))
		equal(t, "JSON", read(t, objects, Input{}).ids(), want.ids())
	})
}

func TestAnonymousLedgerIDsAgreeAcrossForms(t *testing.T) {
	check(t, func(t *rapid.T) {
		var commas strings.Builder
		w := csv.NewWriter(&commas)
		_ = w.Write([]string{"created_at", "seam", "cost_usd"})
		drawn := " seam | cost_usd | created_at\n---+---+---\n"
		var rows []object
		for _, ms := range rapid.SliceOfN(someMillis, 1, 8).Draw(t, "times") {
			at, seam, nano := time.UnixMilli(ms), someText.Draw(t, "seam"), rapid.IntRange(1, 3).Draw(t, "nano")
			_ = w.Write([]string{at.In(time.FixedZone("", 7200)).Format("2006-01-02 15:04:05.999-07"), seam, fmt.Sprintf("0.%09d00", nano)})
			drawn += fmt.Sprintf(" %s | %de-09 | %s\n", seam, nano, at)
			rows = append(rows, object{"created_at": at, "seam": seam, "cost_usd": float64(nano) / 1e9, "model": "m"})
		}
		w.Flush()
		want := read(t, commas.String(), Input{})
		equal(t, "distinct", len(want.stored()), len(rows))
		equal(t, "table", read(t, drawn, Input{}).ids(), want.ids())
		equal(t, "JSON", read(t, marshal(object{"rows": rows}), Input{}).ids(), want.ids())
	})
}

func TestDamageCostsOnlyItsOwnRecord(t *testing.T) {
	check(t, func(t *rapid.T) {
		layout := rapid.SampledFrom([][3]string{{"", "\n", "\n"}, {"[", ",", "]"}, {"[\n  ", ",\n  ", "\n]\n"}, {`{"entries":[`, ",", "]}"}}).Draw(t, "layout")
		victim := chat("b", 1)
		victim = victim[:rapid.IntRange(1, len(victim)-1).Draw(t, "cut")]
		out := readLoosely(t, layout[0]+strings.Join([]string{chat("a", 0), victim, chat("c", 2), chat("d", 3)}, layout[1])+layout[2], inThread)
		equal(t, "entries", each(out.events, func(e kept) string { return e.EntryID }), []string{"a", "c", "d"})
		equal(t, "rejects", len(out.rejects), 1)
	})
}
