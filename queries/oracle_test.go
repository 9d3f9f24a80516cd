package queries_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
)

// place is where the rules put an entry.
type place struct{ rally, trace string }

// placeByHand applies the rules one entry at a time, as a person would.
func placeByHand(entries []sample.Entry) (places []place) {
	var lastChat string
	var awaiting, claims []string
	var chatAt, activeAt int64
	homes, depth := map[string]string{}, map[string]int{}
	for _, entry := range entries {
		kind := entry.Payload["type"]
		trace, _ := entry.Payload["traceId"].(string)
		if lastChat == "" {
			lastChat = entry.ID
		}
		if kind == "pi.chunk" || kind == "chat" && entry.Time-activeAt >= 90_000 {
			claims = nil
		}
		activeAt = entry.Time
		switch {
		case kind == "chat":
			if entry.Time-chatAt > 2000 {
				awaiting = nil
			}
			lastChat, chatAt, awaiting = entry.ID, entry.Time, append(awaiting, entry.ID)
			places = append(places, place{entry.ID, ""})
		case trace != "":
			if homes[trace] == "" && len(awaiting) > 0 {
				homes[trace], awaiting = awaiting[0], awaiting[1:]
			} else if homes[trace] == "" {
				homes[trace] = lastChat
			}
			depth[trace] += map[any]int{"signal.dispatch.started": 1, "signal.dispatch.completed": -1, "signal.dispatch.failed": -1}[kind]
			if kind == "signal.dispatch.started" {
				claims = append(claims, trace)
			}
			claims = slices.DeleteFunc(claims, func(claim string) bool { return depth[claim] <= 0 })
			places = append(places, place{homes[trace], trace})
		case len(claims) > 0:
			places = append(places, place{homes[claims[len(claims)-1]], claims[len(claims)-1]})
		default:
			places = append(places, place{lastChat, ""})
		}
	}
	return places
}

// scramble fills a thread with entries that follow no protocol, and gives it log lines and charges.
func scramble(h *sample.History, random *rand.Rand) {
	thread := h.Thread(h.NewID())
	traces := []string{h.NewID()}
	for range 5 + random.IntN(60) {
		h.After([]time.Duration{0, 0, 10 * ms, 900 * ms, 3 * second, 100 * second}[random.IntN(6)])
		if random.IntN(6) == 0 {
			traces = append(traces, h.NewID())
		}
		trace := traces[max(0, len(traces)-1-random.IntN(3))]
		switch random.IntN(12) {
		case 0, 1, 2:
			if random.IntN(2) == 0 {
				h.Post().Log("[dispatch.gate] verdict=no", []string{"", "trace=" + trace, "thread=" + thread.ID}[random.IntN(3)])
			}
			thread.Chat("ann", "hi")
		case 3, 4:
			thread.Signal("started", trace)
		case 5, 6, 7:
			thread.Signal([]string{"completed", "completed", "completed", "failed"}[random.IntN(4)], trace)
		case 8:
			thread.Signal("skipped", trace, "reason", "filtered")
		case 9, 10:
			thread.Reply("marco", "x")
			h.Charge(sample.Sides(random.IntN(4)), trace, "reply", 1+random.Int64N(1000))
		case 11:
			thread.Chunk("x")
		}
	}
}

// deal spreads a history over several imports. Threads are cut between runs of
// equal times, and some pieces come twice. With inOrder, it is as a collector would deliver it.
func deal(h *sample.History, random *rand.Rand, imports int, inOrder bool) []map[string][]byte {
	dealt := make([]map[string][]byte, imports)
	for i := range dealt {
		dealt[i] = map[string][]byte{}
	}
	give := func(name string, at, of int, content []byte) {
		hands := []int{random.IntN(imports), random.IntN(imports)}[:1+random.IntN(2)]
		if inOrder {
			hands = []int{at * imports / of}
		}
		for _, hand := range hands {
			dealt[hand][name] = append(dealt[hand][name], content...)
		}
	}
	for _, thread := range h.Threads {
		from := 0
		for to := 1; to <= len(thread.Entries); to++ {
			if to == len(thread.Entries) || thread.Entries[to].Time != thread.Entries[to-1].Time && random.IntN(5) == 0 {
				give(fmt.Sprint(from, "/arbe-thread-", thread.ID, ".json"), from, len(thread.Entries), sample.JSON(thread.Entries[from:to]))
				from = to
			}
		}
	}
	for i, invocation := range h.Invocations {
		give("wrangler.json", i, len(h.Invocations), sample.JSON(invocation.TailItem()))
	}
	for _, name := range []string{"usage_events.csv", "posthog.jsonl"} {
		maps.Copy(dealt[random.IntN(imports)], only(h, name))
	}
	return dealt
}

func TestAnyThreadFollowsTheRulesInAnyOrderOfArrival(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, h := rand.New(rand.NewPCG(seed, 1)), sample.New(seed)
			var placed, rallies []string
			for range 300 {
				h.Now = sample.Start.Add(time.Duration(random.IntN(20_000)) * second)
				scramble(h, random)
				thread := h.Threads[len(h.Threads)-1]
				places := placeByHand(thread.Entries)
				replies := map[string]int{}
				for i, entry := range thread.Entries {
					placed = append(placed, entry.ID+"|"+places[i].rally+"|"+places[i].trace)
					replies[places[i].rally] += map[any]int{"pi.assistant": 1}[entry.Payload["type"]]
				}
				for rally, n := range replies {
					rallies = append(rallies, fmt.Sprint(rally, "|", n))
				}
			}
			all := covering(-minute, 1000*minute)
			whole, pieces := newStore(t).Import(h.Files(), all), storetest.New(t)
			whole.Expect("SELECT JSONExtractString(raw, 'id'), rally_id, trace_id FROM timeline WHERE source = 'stream'", placed...).
				Expect("SELECT rally_id, replies FROM rallies", rallies...)

			for _, files := range deal(h, random, 7, seed%2 == 0) {
				pieces.Import(files, all)
			}
			for _, view := range []string{"rallies", "gate_verdicts", "charges", "spend", "events", "coverage"} {
				pieces.Expect("SELECT * FROM "+view, whole.Rows("SELECT * FROM "+view)...)
			}
			const timeline = "SELECT event_id, thread_id, rally_id, trace_id, link FROM timeline"
			pieces.Expect(timeline, whole.Rows(timeline)...)
		})
	}
}

func TestAGeneratedHistoryComesOutAsItWasPlayed(t *testing.T) {
	h, played := sample.Generate(7, 500)
	var want []string
	for _, r := range played {
		want = append(want, fmt.Sprintf("%s|%s|%s|%d|%d|%d|%d|%d|%d", r.ID, r.Thread, r.Outcome, r.Replies, r.ToolCalls, r.ToolErrors, r.GateYes, r.GateNo, r.Micros))
	}
	twice := h.Files()
	for name, content := range h.Files() {
		twice["again/"+name] = content
	}
	newStore(t).Import(twice, normalize.Input{}).Expect(`SELECT rally_id, thread_id, outcome, replies, tool_calls, tool_errors,
		gate_yes, gate_no, toInt64(ifNull(cost_usd, 0) * 1000000) FROM rallies`, want...)
}
