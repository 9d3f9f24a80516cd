package queries_test

import (
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/normalize"
)

func TestLinks(t *testing.T) {
	h := sample.New(1)
	gate := func(bot string, ids ...string) *sample.Invocation {
		return h.Post().Log(append([]string{"[dispatch.gate] verdict=yes bot=" + bot}, ids...)...)
	}
	chat := func(after time.Duration, id string) *sample.Thread {
		return h.After(after).Thread("in-"+id).Chat("ann", "hi").Named(id)
	}
	apart := func() { h.After(minute) }

	thread := chat(0, "traced").Signal("started", "t1").After(10*second).Chat("ann", "again").Named("later")
	gate("own-trace", "trace=t1", "thread="+thread.ID)
	apart()
	gate("shared-trace").Log("[usage] trace=t1")
	apart()
	gate("two-traces").Log("[usage] trace=t1").Log("[usage] trace=t2")
	apart()
	gate("unknown-trace", "trace=t9", "thread="+thread.ID)
	apart()
	gate("last-moment")
	chat(2*second, "edge")
	apart()
	gate("too-late")
	chat(2001*ms, "late")
	apart()
	chat(0, "before").After(250 * ms)
	gate("first-moment")
	apart()
	gate("two-chats")
	chat(10*ms, "one")
	chat(10*ms, "other")
	apart()
	gate("two-writes")
	h.After(second).Post()
	chat(10*ms, "contested")
	apart()
	h.Invoke("GET", "/api/threads/REDACTED/entries").Log("[dispatch.gate] bot=no-write yes, perhaps")
	chat(10*ms, "read")

	newStore(t).History(h).Expect("SELECT bot, verdict, link, rally_id FROM gate_verdicts",
		"own-trace|yes|trace|traced", "shared-trace|yes|trace|traced", "two-traces|yes|none|", "unknown-trace|yes|thread|later",
		"last-moment|yes|time|edge", "too-late|yes|none|", "first-moment|yes|time|before",
		"two-chats|yes|none|", "two-writes|yes|none|", "no-write|unknown|none|")
}

func TestAChatInAnotherThreadSpoilsALinkByTime(t *testing.T) {
	h := sample.New(1)
	h.After(7900 * ms).Post().Log("[dispatch.gate] bot=marco verdict=no")
	h.Thread("a").Chat("ann", "hi").Named("first")
	store := newStore(t).History(h).Expect("SELECT rally_id, gate_no FROM rallies", "first|1")
	other := h.After(second).Thread("b").Chat("bob", "hi").Named("second")
	store.Import(part(other, 0, 1), normalize.Input{}).
		Expect("SELECT rally_id, link FROM gate_verdicts", "|none").
		Expect("SELECT rally_id, gate_no FROM rallies", "first|0", "second|NULL")
}

const prettyCapture = `POST https://app.example/api/threads/REDACTED/entries - Ok @ 6/3/2026, 9:00:00 AM
  (log) [dispatch.gate] bot=marco verdict=no
POST https://app.example/api/threads/REDACTED/entries - Ok @ 6/3/2026, 9:10:00 AM
  (log) [dispatch.gate] bot=polo verdict=yes thread=t
  (log) [dispatch.turn] bot=polo tools=4 rounds=2 calls=1
`

func TestALogWithNoIDsYieldsWhereOneWithIDsCovers(t *testing.T) {
	h := sample.New(1)
	h.After(900 * ms).Post().Log("[dispatch.gate] bot=marco verdict=no")
	h.Thread("t").After(1900*ms).Chat("ann", "hi").Named("both").After(10*minute-second).Chat("ann", "hi").Named("pretty only")
	pretty := normalize.Input{Zone: time.UTC, DateOrder: "mdy"}
	for _, prettyFirst := range []bool{true, false} {
		t.Run(map[bool]string{true: "pretty first", false: "JSON first"}[prettyFirst], func(t *testing.T) {
			store := newStore(t).Import(part(h.Threads[0], 0, 2), normalize.Input{})
			if prettyFirst {
				store.File("tail.txt", prettyCapture, pretty).Expect("SELECT rally_id, link FROM gate_verdicts", "both|time", "pretty only|thread")
			}
			if store.History(h); !prettyFirst {
				store.File("tail.txt", prettyCapture, pretty)
			}
			store.Expect("SELECT ts, rally_id, link FROM gate_verdicts", "2026-06-03T09:00:00.900Z|both|time", "2026-06-03T09:10:00.000Z|pretty only|thread").
				Expect("SELECT rally_id, gate_yes, gate_no FROM rallies", "both|0|1", "pretty only|1|0").
				Expect("SELECT rally_id, bot, tools, rounds, calls FROM turns", "pretty only|polo|4|2|1").
				Expect("SELECT count() FROM events WHERE source = 'wrangler'", "7").
				Expect("SELECT count() FROM timeline WHERE source = 'wrangler'", "5")
		})
	}
}

func TestGapsCutCoverage(t *testing.T) {
	span := func(since, until time.Duration, how string, gap bool) func(normalize.Sink) error {
		return func(sink normalize.Sink) error {
			return sink.Span(normalize.Span{Source: normalize.Wrangler, How: how, Gap: gap,
				Since: sample.Start.Add(since).UnixMilli(), Until: sample.Start.Add(until).UnixMilli()})
		}
	}
	const covered = "SELECT toString(since - toDateTime64('2026-06-03 09:00:00', 3)), toString(until - toDateTime64('2026-06-03 09:00:00', 3)), how FROM coverage"
	newStore(t).Feed(span(0, 10*second, "live", false)).Feed(span(30*second, 40*second, "file", false)).
		Expect(covered, "0|10|live", "30|40|file").
		Feed(span(0, 30*second, "live", false)).Expect(covered, "0|40|file+live").
		Feed(span(5*second, 6*second, "sampling", true)).Expect(covered, "0|4.999|live", "6.001|40|file+live")
}

func TestASandboxLogThatGrewIsNotRepeated(t *testing.T) {
	h := sample.New(1)
	h.Thread("t").Chunk("x").Named("run")
	input := normalize.Input{Source: normalize.Sandbox, Thread: "t", Modified: sample.Start.Add(minute)}
	store := newStore(t).History(h).File("pi-run.log", "cloning\nbuilding\n", input)
	input.Modified = input.Modified.Add(minute)
	store.File("pi-run.log", "cloning\nbuilding\ndone\n", input).
		Expect("SELECT message, toMinute(ts), rally_id, link FROM timeline WHERE source = 'sandbox'",
			"cloning|1|run|thread", "building|1|run|thread", "done|2|run|thread")
}
