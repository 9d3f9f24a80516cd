package sample

import (
	"fmt"
	"strings"
	"time"
)

// Plot is the way that a rally goes.
type Plot int

// The plots.
const (
	// Mention is one to three replies, with the occasional tool.
	Mention Plot = iota
	// Ambient is the same, each after a gate's yes.
	Ambient
	GateRefuses
	NoTargets
	NoAPIKey
	ProviderFails
	LosesTerminal
	Stalls
	Detached
)

// Expected is what the views must say of a rally that was played.
type Expected struct {
	ID, Thread, Outcome            string
	Replies, ToolCalls, ToolErrors int
	GateYes, GateNo                int
	Micros                         int64
}

// Bots are the bots' ids, and their names in log lines.
var Bots = []string{"marco", "polo", "scribe", "triage"}

var (
	prompts = []string{"Why did last night's deploy fail?", "Summarize the open incidents", "Is the staging database back?",
		"Draft the release notes", "Which tests are flaky this week?", "Check the disk on the build box", "Who owns the billing job?"}
	tools = []string{"run_command", "read_file", "search_docs"}
	words = strings.Fields(`the a of to and in it is was for that on with build deploy test queue cache disk job branch commit release
		failed passed slow green retry timeout staging database index migration worker request response token schema rollback owner
		yesterday today again first last three seven minutes after before because should could looks seems found fixed open closed`)
)

// rally is one being played.
type rally struct {
	*History
	Expected
	thread     *Thread
	invocation *Invocation
	trace      string
	// ids is what its log lines say of themselves: the trace, the thread or nothing.
	ids   string
	sides Sides
}

// Play adds a rally to thread, with its log lines and with its charges on sides.
func (h *History) Play(thread *Thread, plot Plot, sides Sides) Expected {
	r := &rally{History: h, thread: thread, invocation: h.Post(), trace: h.NewID(), sides: sides}
	r.ids = pick(h, []string{"trace=" + r.trace, "thread=" + thread.ID, ""})
	r.wait(20, 150).Chat("user-"+thread.ID[:min(4, len(thread.ID))], pick(h, prompts))
	r.Expected = Expected{ID: thread.Entries[len(thread.Entries)-1].ID, Thread: thread.ID, Outcome: "ok"}

	switch plot {
	case Mention, Ambient:
		r.signal("started")
		for range 1 + h.random.IntN(3) {
			bot := pick(h, Bots)
			if plot == Ambient {
				r.gate(bot, "yes")
				r.GateYes++
			}
			r.turn(bot)
		}
		r.signal("skipped", "reason", "debounced")
		r.signal("completed")
	case GateRefuses:
		r.signal("started")
		r.gate(pick(h, Bots), "no")
		r.GateNo++
		r.skip("filtered")
		r.signal("completed")
	case NoTargets:
		r.skip("no_targets")
	case NoAPIKey:
		r.skip("no_api_key")
	case ProviderFails:
		r.signal("started")
		r.wait(400, 900).Signal("failed", r.trace, "error", "402 Insufficient credits")
		r.invocation.Throw("provider returned 402")
		r.Outcome = "failed"
	case LosesTerminal:
		r.signal("started")
		r.turn(pick(h, Bots))
		r.Outcome = "lost_terminal"
	case Stalls:
		r.signal("started")
		r.Outcome = "stalled"
	case Detached:
		for range 5 + h.random.IntN(30) {
			r.wait(20, 200).Chunk(h.text(1, 6))
		}
		thread.Reply("scribe", h.text(20, 120)).Status("completed").Signal("completed", "")
		r.Replies++
	}
	return r.Expected
}

func (r *rally) wait(low, high int) *Thread {
	return r.thread.After(time.Duration(low+r.random.IntN(high-low)) * time.Millisecond)
}

// signal often leaves the clock alone, as a worker's moves only on I/O.
func (r *rally) signal(name string, fields ...string) {
	r.thread.After(time.Duration(r.random.IntN(2))*15*time.Millisecond).Signal(name, r.trace, fields...)
}

func (r *rally) skip(reason string) {
	r.signal("skipped", "reason", reason)
	r.Outcome = reason
}

func (r *rally) charge(seam string, low, high int64) {
	micros := low + r.random.Int64N(high-low)
	if r.Charge(r.sides, r.trace, seam, micros); r.sides != 0 {
		r.Micros += micros
	}
}

func (r *rally) gate(bot, verdict string) {
	r.wait(300, 900)
	r.invocation.Log("[dispatch.gate]", r.ids, "bot="+bot, "verdict="+verdict)
	r.charge("gate", 40, 400)
}

func (r *rally) turn(bot string) {
	calls := pick(r.History, []int{0, 0, 0, 1, 2})
	for range calls {
		result, failed := r.text(5, 150), r.random.IntN(10) == 0
		if failed {
			result = "exit status 1: " + r.text(3, 9)
		}
		r.call(200*time.Millisecond, bot, pick(r.History, tools), result, failed)
	}
	r.answer(bot, calls, r.text(5, 90))
}

func (r *rally) call(takes time.Duration, bot, tool, result string, failed bool) {
	r.wait(300, 1500).slowTool(takes, bot, tool, result, failed)
	r.charge("reply", 800, 9000)
	if r.ToolCalls++; failed {
		r.ToolErrors++
	}
}

// answer ends a turn that made that many calls.
func (r *rally) answer(bot string, calls int, text string) {
	r.wait(500, 2500).Reply(bot, text)
	r.charge("reply", 800, 30_000)
	r.invocation.Log("[dispatch.turn]", r.ids, fmt.Sprintf("bot=%s tools=%d rounds=%d calls=%d", bot, len(tools), calls+1, calls))
	r.Replies++
}

func (h *History) text(low, high int) string {
	chosen := make([]string, low+h.random.IntN(high-low))
	for i := range chosen {
		chosen[i] = pick(h, words)
	}
	return strings.Join(chosen, " ")
}

func pick[T any](h *History, from []T) T { return from[h.random.IntN(len(from))] }
