package sample

import (
	"fmt"
	"time"
)

// DemoSession is the root of the demo's Tether pipeline, whose second stage fails its gate.
const DemoSession = "ses_7e7be201"

// playTetherDemo is a run of small jobs on two models, and then one pipeline that goes wrong.
func playTetherDemo(t *Tether) {
	const tests, sections = "python -m pytest -q", "sh checks/sections.sh"
	models := []string{"ollama/qwen3.5:9b", "ollama/gemma3:4b"}
	for i := range 24 {
		t.Now = Start.Add(time.Duration(i) * 70 * time.Minute)
		s := t.Start(TetherTask{ID: fmt.Sprintf("ses_%08x", 0x1a2b3c4d+i*0x01f3a7c9), Goal: "Fix the failing test of the date parser",
			Model: models[i%2], Skill: "coder", Gates: []string{tests}})
		s.View("dates.py", "def parse(text):", "    return text.split('/')")
		if i%12 == 7 {
			s.Call("pytest -q", "", "syntax_error", "Error: unknown command `pytest`.").RunOutOfSteps()
			continue
		}
		s.Call("edit replace dates.py --lines 2:2", "    return text.split('-')\n", "ok", "Replaced lines 2:2 in `dates.py` with 1 lines.")
		if i%4 == 1 {
			s.FailGate(tests, 1, "1 failed, 11 passed").Call("edit replace dates.py --lines 2:2", "    return text.strip().split('-')\n", "ok", "Replaced lines 2:2 in `dates.py` with 1 lines.")
		}
		s.Done("The parser reads ISO dates.")
	}

	t.Now = Start.Add(29 * time.Hour)
	root := t.Start(TetherTask{ID: DemoSession, Goal: "Write the release notes for 2.4", Model: models[0], Pipeline: "release-notes", Stages: []string{"gather", "draft", "review"}})
	gather := t.Start(TetherTask{ID: "ses_9a7be202", Parent: DemoSession, Goal: "List the changes since 2.3", Model: models[0], Skill: "researcher"})
	root.EndStage("gather", gather.Write("changes.txt", "Faster imports\nA new queue\nTwo fixes\n").Done("Three changes."))
	draft := t.Start(TetherTask{ID: "ses_d7af7203", Parent: DemoSession, Goal: "Draft the notes", Model: models[1], Skill: "writer", Gates: []string{sections}})
	draft.View("changes.txt", "Faster imports", "A new queue", "Two fixes")
	draft.Write("NOTES.md", "## Features\nImports are faster.\nThere is a new queue.\n").FailGate(sections, 1, "NOTES.md has no section Fixes")
	draft.Write("NOTES.md", "## Fixes\nTwo bugs are fixed.\n")
	for range 2 {
		draft.FailGate(sections, 1, "NOTES.md has no section Features")
	}
	root.EndStage("draft", draft.Stop("FAILED", "Verification gate `"+sections+"` failed 3 consecutive times."))
}
