package normalize

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const prettyHeader = "POST https://a/x - Ok @ 2026-06-03 14:05:09\n"

var inUTC = Input{Zone: time.UTC}

func TestPrettyAgreesWithJSON(t *testing.T) {
	summary := func(r *recorder) (lines []string) {
		for _, e := range r.events {
			if e.Kind != kindException && e.Kind != kindSampling {
				a := e.Attrs
				lines = append(lines, strings.Join([]string{
					time.UnixMilli(e.InvokedAt).Format(time.DateTime), e.Kind, e.Thread,
					a["url"], a["truncated"], a["bot"], a["verdict"], a["tools"], a["rounds"], a["calls"],
				}, " "))
			}
		}
		return lines
	}
	want := summary(read(t, sample(t, "wrangler-tail.json"), Input{}))
	inAmsterdam := Input{Zone: time.FixedZone("", 7200)}
	for name, in := range map[string]Input{"wrangler-pretty-en_GB-Amsterdam.txt": inAmsterdam, "wrangler-pretty-en_US-UTC.txt": {}} {
		out := read(t, sample(t, name), in)
		equal(t, name, summary(out), want)
		equal(t, "flags", []Flags{out.events[0].Flags, out.events[1].Flags}, []Flags{Anonymous | Coarse, Anonymous | Coarse | Untimed})
		equal(t, "continued line", out.events[3].Message, "line one\nline two")
		equal(t, "coverage", out.spans[len(out.spans)-1], Span{Source: Wrangler, Since: t0, Until: t0 + 3999, How: "file", Anonymous: true})
	}
	text := sample(t, "wrangler-pretty-en_US-UTC.txt")
	equal(t, "ids when copied from a terminal", read(t, strings.ReplaceAll(text, "\n", "  \r\n"), Input{}).ids(), read(t, text, Input{}).ids())
	equal(t, "ids in two locales",
		read(t, sample(t, "wrangler-pretty-en_GB-Amsterdam.txt"), inAmsterdam).ids(), read(t, sample(t, "wrangler-pretty-en_US-UTC.txt"), Input{}).ids())
}

func TestPrettyZoneFromBanner(t *testing.T) {
	capture := func(expires, local string) string {
		return " ⛅️ wrangler 4.86.0\n───────\n" + expiryBanner + expires + "\nGET https://a/ - Ok @ " + local + "\n"
	}
	const expires = "2026-06-03T20:05:00Z"
	inAmsterdam := capture(expires, "6/3/2026, 4:05:09 PM")
	fresh := read(t, inAmsterdam, Input{Modified: time.UnixMilli(t0 + 600_000)})
	equal(t, "the file's age leaves one zone", only(t, fresh.events).Time, t0)
	contains(t, fresh.notes(), "read as UTC+02:00", "--tz")
	equal(t, "this machine's zone", only(t, read(t, capture(expires, "6/3/2026, 2:05:09 PM"), Input{}).events).Time, t0)
	equal(t, "a stated zone", only(t, read(t, inAmsterdam, Input{Zone: time.FixedZone("", 7200)}).events).Time, t0)

	now := time.Now().UTC().Truncate(time.Second)
	live, err := tryRead(strings.NewReader(capture(now.Add(3*time.Hour).Format(time.RFC3339), now.Format(time.DateTime))), Input{})
	equal(t, "a quiet tail that is piped in", []any{only(t, live.events).Time, err}, []any{now.UnixMilli(), nil})

	// Each could also be a later request, seen from further west.
	for local, likely := range map[string]string{"4:05:09 PM": "+02:00", "7:05:09 PM": "+05:00", "7:35:09 PM": "+05:30", "7:05:09 AM": "-07:00"} {
		_, err := tryRead(strings.NewReader(capture(expires, "6/3/2026, "+local)), Input{Modified: modified})
		contains(t, fmt.Sprint(err), "has no zone", "--tz", likely+" fits")
	}
}

func TestPrettyExceptions(t *testing.T) {
	stderr := sample(t, "wrangler-pretty-stderr.txt")
	out := read(t, stderr, Input{})
	alone := only(t, out.events)
	equal(t, "alone", []any{alone.Kind, alone.Message, alone.Time, alone.Flags},
		[]any{kindException, "TypeError: made-up failure", modified.UnixMilli(), Anonymous | Coarse | Untimed})
	contains(t, alone.Raw, "at Object.fetch")
	equal(t, "spans", out.spans, nil)
	equal(t, "id on another day", only(t, read(t, stderr, Input{Modified: time.Now()}).events).ID, alone.ID)

	merged := read(t, prettyHeader+"  (log) a\n"+stderr+prettyHeader, inUTC).events
	equal(t, "kinds", each(merged, func(e kept) string { return e.Kind }), strings.Fields("invocation log exception invocation"))
	equal(t, "attached", []any{merged[2].Invocation, merged[2].Time}, []any{merged[0].ID, int64(t0)})

	own := readLoosely(t, prettyHeader+"  (log) a\n✘ [ERROR] A request to the API failed.\n\n  Try again.\n", inUTC)
	equal(t, "wrangler's own error", string(only(t, own.rejects).Raw), "✘ [ERROR] A request to the API failed.\n  Try again.")
	equal(t, "the line before it", own.events[1].Message, "a")
}

func TestPrettyIsGivenOutAtAnIdle(t *testing.T) {
	out := &recorder{}
	first, rest := prettyHeader+"  (log) [dispatch.gate] {\n", "  verdict: 'no',\n  trace: 'a'\n}\n  (log) b\n"
	tally, err := Read(pipe(first, ErrIdle, func() { equal(t, "events at the idle", len(out.events), 2) }, ErrIdle, rest), inUTC, out)
	equal(t, "error", err, nil)
	equal(t, "stored", out.stored(), read(t, first+rest, inUTC).stored())
	equal(t, "counted once", tally.Events[Wrangler], 3)
}
