package normalize

import (
	"strings"
	"testing"
	"time"
)

func flyText(second, message string) string {
	return "\x1b[2m2026-06-03T14:05:" + second + "Z\x1b[0m app[m1] \x1b[32mams\x1b[0m [\x1b[34mwarn\x1b[0m]" + message + "\n"
}

func TestConductorForms(t *testing.T) {
	const message = "[loop] event loop frozen for ~330s threadId=t1"
	id := only(t, read(t, flyText("09", message), Input{}).events).ID
	for _, c := range []struct {
		name, text string
		detail     uint8
	}{
		{"text", "Waiting for logs...\n\n" + flyText("09", message), 0},
		{"text with meta", `error.message="a [b] c" ` + flyText("09", "error.code=7 "+message), 0},
		{"json", `{"level":"warn","instance":"m1","message":"` + message + `","region":"ams","timestamp":"2026-06-03T14:05:09.987654321Z","meta":{}}`, 1},
		{"shipper", `[{"event":{"provider":"app"},"fly":{"app":{"instance":"m1"},"region":"ams"},"log":{"level":"warn"},"message":"\u001b[1m` +
			message + `\r","timestamp":"2026-06-03T14:05:09.5Z"}]`, 1},
	} {
		out := read(t, c.text, Input{})
		got := only(t, out.events)
		equal(t, c.name, got, kept{
			ID: id, Time: t0, Source: Conductor, Kind: "loop", Level: "warn", Thread: "t1", Message: message, Raw: got.Raw, Flags: Coarse, Detail: c.detail,
			Attrs: attrs{"instance": "m1", "region": "ams", "frozen_s": "330", "thread_id": "t1"},
		})
		equal(t, c.name, only(t, out.spans), Span{Source: Conductor, Since: t0, Until: t0 + 999, How: "file"})
	}
}

func TestConductorRepeatsAndReplays(t *testing.T) {
	run := flyText("09", "timeout") + flyText("09", "[reconcile] emitted=0") + flyText("09", "timeout") + flyText("10", "timeout")
	out := read(t, run+run, Input{})
	equal(t, "distinct", len(out.stored()), 4)
	equal(t, "ordinals", each(out.events[:4], func(e kept) uint32 { return e.Ordinal }), []uint32{0, 1, 2, 0})
	equal(t, "kinds", each(out.events[:2], func(e kept) string { return e.Kind }), []string{"log", "reconcile"})
}

func TestSandbox(t *testing.T) {
	in := Input{Source: Sandbox, Thread: "t1"}
	text := "starting\nstarting\n\n{\"a\":1}\n[2026-06-03T14:05:09.250Z] cloning\n  done\n2026-06-03 14:05:10 ran\n  done\n"
	out := read(t, text, in)
	type line struct {
		message string
		time    int64
		flags   Flags
	}
	at := modified.UnixMilli()
	equal(t, "lines", each(out.events, func(e kept) line { return line{e.Message, e.Time, e.Flags} }), []line{
		{"starting", at, Untimed}, {"starting", at, Untimed}, {`{"a":1}`, at, Untimed},
		{"[2026-06-03T14:05:09.250Z] cloning", t0 + 250, 0}, {"  done", t0 + 250, 0}, {"2026-06-03 14:05:10 ran", t0 + 1000, 0}, {"  done", t0 + 1000, 0},
	})
	equal(t, "distinct", len(out.stored()), 7)
	equal(t, "spans", out.spans, nil)

	in.Modified = time.Now()
	equal(t, "ids in the grown file", read(t, text+strings.Repeat("more\n", 3), in).ids()[:7], out.ids())
}
