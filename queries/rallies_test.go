package queries_test

import (
	"fmt"
	"testing"

	"rallylog/internal/sample"
	"rallylog/normalize"
)

func TestOutcomes(t *testing.T) {
	h := sample.New(1)
	chat := func(id string) *sample.Thread { return h.Thread(id).Chat("ann", "hi").After(second) }
	started := func(id string) *sample.Thread { return chat(id).Signal("started", id) }
	entry := func(kind string) sample.Object { return sample.Object{"type": kind} }

	started("ok").Reply("a", "x").Signal("skipped", "ok", "reason", "debounced").Signal("completed", "ok")
	started("cut_short").Assistant("a", "length", 1).Signal("completed", "cut_short")
	started("failed_signal").Reply("a", "x").Signal("failed", "failed_signal")
	started("aborted").Reply("a", "x").Assistant("b", "aborted", 1).Signal("completed", "aborted")
	started("recovered").Assistant("a", "error", 1).Reply("a", "x").Signal("completed", "recovered")
	chat("new_reason").Signal("skipped", "n", "reason", "no_targets").Signal("skipped", "n", "reason", "quiet_hours")
	started("lost").Reply("a", "x")
	started("tool_after_reply").Reply("a", "x").Tool("b", "grep", "", false)
	started("restarted").Reply("a", "x").Signal("started", "restarted").Signal("completed", "restarted")
	chat("ignored").Add("", entry("signal.house.renamed"))
	started("silent").Signal("completed", "silent")
	chat("run_ends").Chunk("x").Reply("a", "x").Status("completed")
	chat("run_hangs").Status("running").Chunk("x").Reply("a", "x")
	chat("run_fails").Chunk("x").Status("failed")
	chat("run_orphaned").Chunk("x").Add("", entry("signal.thread.pi_session_orphaned")).Status("idle")
	h.Thread("no_rally").Add("", entry("signal.house.renamed"))

	newStore(t).History(h).Expect("SELECT thread_id, outcome, replies, detached FROM rallies",
		"ok|ok|1|false", "cut_short|ok|1|false", "failed_signal|failed|1|false", "aborted|failed|1|false", "recovered|ok|1|false",
		"new_reason|quiet_hours|0|false", "lost|lost_terminal|1|false", "tool_after_reply|stalled|1|false", "restarted|stalled|1|false",
		"ignored|stalled|0|false", "silent|no_reply|0|false",
		"run_ends|ok|1|true", "run_hangs|stalled|1|true", "run_fails|failed|0|true", "run_orphaned|failed|0|true",
	).Expect("SELECT rally_id, link FROM timeline WHERE thread_id = 'no_rally'", "|none")
}

func TestChatsThatAwaitASignalTogetherTakeTracesInOrder(t *testing.T) {
	h := sample.New(1)
	h.Thread("burst").Chat("ann", "1").Named("c1").After(2*second).Chat("bob", "2").Named("c2").After(100*ms).
		Signal("started", "t1").Signal("started", "t2").Signal("started", "t3").
		Signal("completed", "t3").Reply("polo", "to 2").Signal("completed", "t2").Reply("marco", "to 1").Signal("completed", "t1")
	h.Thread("apart").Chat("ann", "1").Named("c3").After(2001*ms).Chat("bob", "2").Named("c4").Signal("skipped", "t4", "reason", "no_targets")

	newStore(t).History(h).Expect("SELECT rally_id, trace_ids, bots, overlapped, outcome FROM rallies",
		`c1|["t1"]|["marco"]|true|ok`, `c2|["t2","t3"]|["polo"]|true|ok`, `c3|[]|[]|false|stalled`, `c4|["t4"]|[]|false|no_targets`)
}

func TestAStaleOpenTraceLosesItsClaim(t *testing.T) {
	h := sample.New(1)
	for _, silence := range []int{89, 90} {
		id := fmt.Sprint(silence)
		thread := h.Thread(id).Chat("ann", "1").Named("old").Signal("started", id)
		for range silence {
			thread.After(second).Add("", sample.Object{"type": "signal.permission.granted"}) // No activity.
		}
		thread.Chat("ann", "2").Named("new").After(second).Reply("marco", "x")
	}
	h.Thread("chunk").Chat("ann", "1").Named("old").Signal("started", "c").After(5*second).
		Chat("ann", "2").Named("new").Chunk("x").Reply("scribe", "x").Status("completed")

	newStore(t).History(h).Expect("SELECT thread_id, rally_id, trace_id, link FROM timeline WHERE kind = 'pi.assistant'",
		"89|old|89|position", "90|new||position", "chunk|new||position")
}

func TestAThreadSplitInsideARunOfEqualTimes(t *testing.T) {
	h := sample.New(1)
	thread := h.Thread("t").Chat("ann", "1").Named("c1").After(second).Signal("started", "t1").After(5*second).
		Reply("marco", "to 1").Signal("skipped", "t1", "reason", "debounced").Signal("completed", "t1").
		Chat("ann", "2").Named("c2").Signal("started", "t2").Reply("polo", "to 2").After(second).Signal("completed", "t2")
	for cut := 3; cut <= 7; cut++ {
		for _, overlap := range []int{0, 1} {
			copied := h.Thread(fmt.Sprint(cut, "-", overlap))
			copied.Entries = thread.Entries
		}
	}
	ends, starts := map[string][]byte{}, map[string][]byte{}
	var want []string
	for i, copied := range h.Threads[1:] {
		name := "arbe-thread-" + copied.ID + ".json"
		ends[name], starts[name] = part(copied, 3+i/2, len(copied.Entries))[name], part(copied, 0, 3+i/2+i%2)[name]
		want = append(want, copied.ID+`|c1|ok|["marco"]`, copied.ID+`|c2|ok|["polo"]`)
	}
	newStore(t).Import(ends, normalize.Input{}).Import(starts, normalize.Input{}).
		Expect("SELECT thread_id, rally_id, outcome, bots FROM rallies", want...)
}

func TestPositionsOutrankClocks(t *testing.T) {
	h := sample.New(1)
	thread := h.Thread("t").Chat("ann", "1").Named("c1").After(10*second).Chat("ann", "2").Named("c2").
		After(-second).Signal("skipped", "t1", "reason", "no_targets")
	newStore(t).Import(part(thread, 0, 3), normalize.Input{}).
		Expect("SELECT rally_id FROM rallies WHERE outcome = 'no_targets'", "c1").
		Import(part(thread, 0, 3), normalize.Input{FirstPosition: 1}).
		Expect("SELECT rally_id FROM rallies WHERE outcome = 'no_targets'", "c2").
		Import(part(thread, 1, 3), normalize.Input{}).
		Expect("SELECT rally_id FROM rallies WHERE outcome = 'no_targets'", "c2")
}

func TestARallyWithNoChatGivesWay(t *testing.T) {
	h := sample.New(1)
	thread := h.Thread("t").Chat("ann", "hi").Named("chat").After(second).Signal("started", "t1").Named("start").
		After(second).Reply("marco", "x").Named("reply").After(second).Signal("completed", "t1")
	h.Post().Log("[dispatch.gate] trace=t1 bot=marco verdict=yes")
	h.Charge(sample.InLedger, "t1", "reply", 500)
	store := newStore(t).Import(only(h, "wrangler.json"), normalize.Input{}).Import(only(h, "usage_events.csv"), normalize.Input{})
	for from, rally := range []string{"reply", "start", "chat"} {
		store.Import(part(thread, 2-from, 4), normalize.Input{}).
			Expect("SELECT rally_id, replies, gate_yes, cost_usd FROM rallies", rally+"|1|1|0.0005").
			Expect("SELECT DISTINCT rally_id FROM timeline", rally).
			Expect("SELECT rally_id FROM spend", rally)
	}
}

func TestTimePassesOnlyWhileTheThreadIsKnown(t *testing.T) {
	h := sample.New(1)
	h.Thread("lost").Chat("ann", "hi").Signal("started", "t1").Reply("marco", "x")
	h.Thread("stalled").Chat("ann", "hi").Signal("started", "t2")
	const outcomes = "SELECT thread_id, outcome FROM rallies"
	newStore(t).
		Import(h.Files(), covering(0, 60*second-ms)).Expect(outcomes, "lost|running", "stalled|running").
		Import(h.Files(), normalize.Input{Modified: sample.Start.Add(60 * second)}).Expect(outcomes, "lost|lost_terminal", "stalled|running").
		Feed(func(sink normalize.Sink) error { // A collector catches up, and finds nothing new.
			return sink.Span(normalize.Span{Source: normalize.Stream, Thread: "stalled", How: "live",
				Since: sample.Start.UnixMilli(), Until: sample.Start.Add(90 * second).UnixMilli()})
		}).Expect(outcomes, "lost|lost_terminal", "stalled|stalled").
		Import(h.Files(), covering(0, second)).Expect(outcomes, "lost|lost_terminal", "stalled|stalled")
}

func TestUnknownIsNull(t *testing.T) {
	h := sample.New(1)
	thread := answered(h.Thread("t"), "early", "t1")
	answered(thread.After(10*minute), "late", "t2")
	const known = "SELECT rally_id, gate_yes, gate_no, cost_usd, estimated_usd, unpriced_replies FROM rallies"
	logs, ledger := covering(5*minute, 20*minute), covering(0, 5*minute)
	logs.Source, ledger.Source = normalize.Wrangler, normalize.Ledger
	newStore(t).History(h).Expect(known, "early|NULL|NULL|NULL|0.001|1", "late|NULL|NULL|NULL|0.001|1").
		File("tail.json", "", logs).Expect(known, "early|NULL|NULL|NULL|0.001|1", "late|0|0|NULL|0.001|1").
		File("usage.json", "[]", ledger).Expect(known, "early|NULL|NULL|0|0.001|1", "late|0|0|NULL|0.001|1")
}
