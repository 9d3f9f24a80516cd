package queries_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
)

type session = *sample.TetherSession

const (
	gate        = "sh checks/report.sh"
	blockedAwk  = "Sandbox violation: absolute path `/^total/` is outside workspace."
	keywordText = "Error executing `lookup`: lookup() got an unexpected keyword argument 'york'"
	threeLines  = "one\ntwo\nthree\n"
)

func repeat(s session, times int, step func(session)) session {
	for range times {
		step(s)
	}
	return s
}

func viewed(s session, times int) session {
	return repeat(s, times, func(s session) { s.View("data.txt", "one", "two") })
}

// failed ends the session after that many failures of its gate.
func failed(s session, times, exit int, output string) {
	repeat(s, times, func(s session) { s.FailGate(gate, exit, output) }).Stop("FAILED", "Verification gate `"+gate+"` failed 3 consecutive times.")
}

// symptoms are played in sessions that have a gate, each beside near misses that must give no finding at all.
var symptoms = []struct {
	kind string
	// summary is how the finding reads, without its session's id. In the new generation, summaryIfNew replaces it.
	summary, summaryIfNew string
	// only, if set, is the one generation that can show it.
	only   sample.TetherVersion
	plant  func(session)
	misses []func(session)
}{
	{kind: "view_loop", summary: "Sure: viewed data.txt 3 times with no edit, then wrote out.txt. A hint only: what it wrote may be invented",
		plant: func(s session) { viewed(s, 3).Write("out.txt", threeLines) },
		misses: []func(session){
			func(s session) { viewed(s, 2).View("other.txt", "one").Write("out.txt", threeLines) },
			func(s session) { viewed(s, 3) },
			func(s session) {
				viewed(s.Call("edit view data.txt", "", "tool_error", "Error: no file"), 2).Write("out.txt", threeLines)
			},
			func(s session) {
				viewed(viewed(s, 2).Call("edit replace data.txt --lines 1:1", "uno", "ok", "Replaced"), 2).Write("out.txt", threeLines)
			},
		}},
	{kind: "long_write", summary: "Hint: may have left out a section: it wrote 3000 bytes to report.md in one go, and then a gate failed",
		plant: func(s session) { s.Write("report.md", strings.Repeat("words\n", 500)).FailGate(gate, 1, "no summary") },
		misses: []func(session){
			func(s session) { s.Write("report.md", strings.Repeat("words\n", 499)).FailGate(gate, 1, "no summary") },
			func(s session) {
				s.FailGate(gate, 1, "no report").Write("report.md", strings.Repeat("words\n", 500)).Done("ok")
			},
		}},
	{kind: "write_erased", summary: "Likely: wrote my notes.md again, and kept 1 of its 3 lines",
		plant: func(s session) { s.Write("'my notes.md'", threeLines).Write(`"./my notes.md"`, "one\nfour\n") },
		misses: []func(session){
			func(s session) { s.Write("a.md", threeLines).Write("a.md", "one\ntwo\nfour\n") },
			func(s session) { s.Write("a.md", threeLines).Write("b.md", "four\n") },
			func(s session) {
				s.Write("a.md", threeLines).Call("edit write a.md", `one\ntwo\nfour`, "ok", "Replaced 3 lines with 3")
			},
			func(s session) {
				s.Write("a.md", threeLines).Call("edit write a.md <<EOF\n"+threeLines+"EOF", "", "ok", "Replaced 3 lines with 3")
			},
			func(s session) {
				s.Write("a.md", threeLines).Call("edit write a.md", "four\n", "tool_error", "Error: read-only")
			},
		}},
	{kind: "literal_newlines", summary: `Possible: wrote a.md as one line, with \n where line breaks may belong`,
		plant: func(s session) { s.Write("a.md", `one\ntwo`) },
		misses: []func(session){
			func(s session) { s.Call("edit write a.md", `one\ntwo`, "ok", "Wrote 7 chars (2 lines) to `a.md`.") },
			func(s session) { s.Write("a.md", "one") },
		}},
	{kind: "multiword_argument", summary: "Sure: had an argument taken for a keyword: lookup new york",
		plant: func(s session) { s.Call("lookup new york", "", "tool_error", keywordText) },
		misses: []func(session){
			func(s session) { s.Call("lookup paris", "", "tool_error", "Error: timed out") },
			func(s session) { s.View("log.txt", keywordText) },
			func(s session) { s.Call("bash python app.py", "", "tool_error", keywordText) },
		}},
	{kind: "unknown_command", summary: "Sure: called web, which is not one of its tools",
		plant: func(s session) { s.Call("web search tides", "", "syntax_error", "Error: unknown command `web`.") },
		misses: []func(session){
			func(s session) { s.Call("lookup frob", "", "syntax_error", "Error: unknown command `frob`.") },
			func(s session) { s.Call("web", "", "syntax_error", "Error: missing query.") },
		}},
	{kind: "gate_blocked", summary: "Sure: had a gate blocked by the sandbox, which saw an absolute path in it: awk '/^total/' a.txt",
		plant: func(s session) { s.FailGate("awk '/^total/' a.txt", 1, strings.Repeat("noise\n", 200)+blockedAwk) },
		misses: []func(session){
			func(s session) { s.Call("bash awk '/^total/' a.txt", "", "tool_error", blockedAwk) },
			func(s session) { s.FailGate("awk '/^total/' a.txt", 1, "no total") },
		}},
	{kind: "hollow_pass", summary: "Hint: may have left work undone: its gates passed though it edited no file",
		plant:  func(s session) { s.Done("All done.") },
		misses: []func(session){func(s session) { s.Write("a.md", threeLines).FailGate(gate, 1, "flaky").Done("All done.") }}},
	{kind: "hollow_pass", summary: "Hint: may have left work undone: its gates passed right after something was not found",
		plant: func(s session) {
			s.Write("a.md", threeLines).Call("edit view b.md", "", "tool_error", "Error: file `b.md` not found.").Done("All done.")
		},
		misses: []func(session){
			func(s session) {
				s.Call("edit view b.md", "", "tool_error", "Error: file `b.md` not found.").Write("b.md", threeLines).Done("All done.")
			},
			func(s session) {
				s.Write("a.md", threeLines).View("app.py", "raise KeyError('not found')").Done("All done.")
			},
		}},
	{kind: "gate_broken", summary: "Sure: failed three times at a gate that could not run: " + gate,
		plant: func(s session) { failed(s, 3, 2, "sh: 0: cannot open checks/report.sh: No such file") },
		misses: []func(session){
			func(s session) { failed(s, 3, 1, "no summary") },
			func(s session) { failed(s, 3, 2, "grep: report.md: No such file or directory") },
			func(s session) { failed(s.FailGate(gate, 1, "no summary"), 2, 1, "Sandbox violation: network") },
		}},
	{kind: "gate_broken", only: sample.TetherOld, summary: "Sure: failed three times at a gate that could not run: " + gate,
		plant:  func(s session) { failed(s, 3, 124, "timed out") },
		misses: []func(session){func(s session) { s.FailGate(gate, 124, "timed out").Write("a.md", threeLines).Done("ok") }}},
	{kind: "gate_broken", only: sample.TetherNew, summary: "Sure: was ended by a gate that could not run: " + gate,
		plant:  func(s session) { s.FailGate(gate, 124, "timed out").Stop("FAILED", "Verification gate misconfigured") },
		misses: []func(session){func(s session) { s.FailGate(gate, 125, "odd") }}},
	{kind: "repeated_call", summary: "Likely: made the same call 2 times, and got the same answer: lookup --kind town",
		plant: func(s session) {
			s.Call("lookup --kind town", "", "ok", "Invalid kind").View("a.md", "one").Call("lookup --kind town", "", "ok", "Invalid kind")
		},
		misses: []func(session){
			func(s session) { s.Call("lookup next", "", "ok", "page 1").Call("lookup next", "", "ok", "page 2") },
			func(s session) {
				s.Call("lookup", "town", "ok", "Invalid kind").Call("lookup", "city", "ok", "Invalid kind")
			},
			func(s session) {
				s.Call("bash pytest", "", "ok", "3 passed").Write("a.py", threeLines).Call("bash pytest", "", "ok", "3 passed")
			},
		}},
	{kind: "repeated_call", summary: "Likely: repeated a call until Tether stepped in: lookup town",
		plant: func(s session) {
			s.Call("lookup town", "", "ok", "Invalid").Call("lookup town", "", "loop_stall", "[LOOP DETECTED]")
		}},
	{kind: "shifted_columns", summary: "Hint: may have shifted columns in jobs.psv, whose lines differ in their count of |",
		plant: func(s session) { s.Write("jobs.psv", "id|title|city\n1|Cook | Baker|Oslo\n") },
		misses: []func(session){
			func(s session) { s.Write("jobs.psv", "id|title|city\n\n1|Cook|Oslo\n") },
			func(s session) { s.Write("a.py", "import re\nx = a | b\ny = a | b | c\nprint(x)\n") },
		}},
	{kind: "shifted_columns", summary: "Hint: may have shifted columns in jobs.psv, whose lines differ in their count of |",
		plant:  func(s session) { s.View("jobs.psv", "id|title", "", "1|Cook|Baker") },
		misses: []func(session){func(s session) { s.View("jobs.psv", "id|title", "1|Cook") }}},
	{kind: "out_of_steps", summary: "Sure: ran out of steps at step 1",
		plant: func(s session) { viewed(s, 1).RunOutOfSteps() },
		misses: []func(session){
			func(s session) { s.Stop("FAILED", "Worker error: connection refused") },
			func(s session) { s.Stop("WAITING_INPUT", "Which file?") },
			func(s session) { s.Write("a.md", threeLines).Done("The log says: Max steps (15) reached") },
		}},
	{kind: "thinking_loop",
		summary:      "Sure: spent 1800 tokens on 2 steps that did nothing and said little. A hint only: it may be looping in reasoning that was not recorded",
		summaryIfNew: "Sure: spent 1800 tokens on 2 steps that did nothing and said little. Its reasoning is in the thinking field of raw",
		plant:        func(s session) { s.Muse("Hmm.", "Wait, but", 900).Muse("", "Wait, but", 900) },
		misses: []func(session){
			func(s session) { s.Muse("Hmm.", "Wait, but", 900) },
			func(s session) { s.Muse("Hmm.", "", 20).Muse("Hmm.", "", 20) },
			func(s session) { repeat(s, 2, func(s session) { s.Muse(strings.Repeat("word ", 700), "", 900) }) },
		}},
}

func plantedInTether() (kinds []string) {
	for _, symptom := range symptoms {
		kinds = append(kinds, "tether_"+symptom.kind)
	}
	return kinds
}

func TestTetherSymptoms(t *testing.T) {
	if kinds := slices.Compact(plantedInTether()); len(kinds) != 13 {
		t.Errorf("the symptoms are %v", kinds)
	}
	for _, version := range []sample.TetherVersion{sample.TetherOld, sample.TetherNew} {
		t.Run(string(version), func(t *testing.T) {
			var want []string
			store := newStore(t).Tether(version, func(db *sample.Tether) {
				start := func(id string) session { return db.Start(sample.TetherTask{ID: id, Gates: []string{gate}}) }
				for i, symptom := range symptoms {
					if symptom.only != "" && symptom.only != version {
						continue
					}
					id, summary := fmt.Sprint(symptom.kind, i), symptom.summary
					if version == sample.TetherNew && symptom.summaryIfNew != "" {
						summary = symptom.summaryIfNew
					}
					symptom.plant(start(id))
					want = append(want, fmt.Sprintf("tether_%s|%s|%s|1", symptom.kind, id, strings.Replace(summary, ": ", ": "+id+" ", 1)))
					for n, miss := range symptom.misses {
						miss(start(fmt.Sprint(id, "_miss", n)))
					}
				}
				db.Start(sample.TetherTask{ID: "no_gates"}).Done("The answer is 4.")
			})
			storetest.SameRows(t, "findings", store.Rows(`SELECT kind, trace_id, summary, advice != '' AND notEmpty(evidence)
				AND arrayAll(id -> has((SELECT groupArray((trace_id, event_id)) FROM events), (trace_id, id)), evidence) FROM findings`), want)
		})
	}
}
