package queries_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/queries"
)

// tetherMorning is small enough that the answers below were worked out from it on paper.
// A step takes 1000 and 50 tokens, and each start, turn and stop a second.
func tetherMorning(db *sample.Tether) {
	// 09:00: one of two gates fails once.
	db.Start(sample.TetherTask{ID: "solo", Model: "big", Skill: "coder", Gates: []string{"lint", "test"}}).
		Write("a.py", "x = 1\n").FailGate("test", 1, "1 failed").Done("Fixed.")

	// 10:00: a pipeline runs out of steps in its second stage. 10:30: it is still in that stage, and has met a broken gate.
	for i, id := range []string{"p1", "p2"} {
		db.Now = sample.Start.Add(time.Hour + time.Duration(i)*30*minute)
		root := db.Start(sample.TetherTask{ID: id, Model: "big", Pipeline: "notes", Stages: []string{"plan", "write", "check"}})
		root.EndStage("plan", db.Start(sample.TetherTask{ID: id + "_plan", Parent: id, Model: "big"}).Done("Planned."))
		write := db.Start(sample.TetherTask{ID: id + "_write", Parent: id, Model: "small"}).View("a.md", "one")
		if id == "p1" {
			root.EndStage("write", write.RunOutOfSteps())
		} else {
			write.FailGate("spell", 127, "no spell")
			db.Start(sample.TetherTask{ID: "helper", Parent: "p2_write", Model: "small"}).Ask("bash sleep 100", "")
		}
	}
}

func isTethers(query queries.Saved) bool { return strings.HasPrefix(query.Name, "tether_") }

func TestTetherSavedQueries(t *testing.T) {
	answers := map[string][]string{
		"tether_steps": {
			"2026-06-03T10:00:03.000Z|p1_plan|1|completed|done|[COMPLETED] Planned.|1000|50|900",
			"2026-06-03T10:00:08.000Z|p1_write|1|ok|edit view a.md|[a.md lines 1-1 of 1]\\n   1: one|1000|50|900"},
		"tether_outcomes":       {"small||3|0|0|1|0|1.3|4000|200", "big||2|2|0|0|100|1|2000|100", "big|coder|1|1|0|0|100|3|3000|150"},
		"tether_statuses":       {"2026-06-03T09:00:00Z|COMPLETED|1", "2026-06-03T10:00:00Z|COMPLETED|2", "2026-06-03T10:00:00Z|RUNNING|2", "2026-06-03T10:00:00Z|WAITING_INPUT|1"},
		"tether_failing_gates":  {"spell|1|1|0|1|p2", "test|1|0|1|1|solo"},
		"tether_pipeline_stops": {"notes|plan|2|0||", "notes|write|2|1|p1|[STUCK: out of steps (1) without calling `done`.]"},
		"tether_symptoms": {
			"2026-06-03T10:30:10.000Z|p2|tether_gate_broken|sure|Sure: p2_write was ended by a gate that could not run: spell",
			"2026-06-03T10:00:10.000Z|p1|tether_out_of_steps|sure|Sure: p1_write ran out of steps at step 1"},
	}
	store := newStore(t).Tether(sample.TetherNew, tetherMorning)
	all, err := queries.All("")
	storetest.Must(t, err)
	for _, query := range slices.DeleteFunc(all, func(query queries.Saved) bool { return !isTethers(query) }) {
		var params []string
		if query.Param("session") != nil {
			params = []string{"session", "p1"}
		}
		if got, want := store.Rows(query.SQL, params...), answers[query.Name]; want == nil || !slices.Equal(got, want) {
			t.Errorf("%s:\n%s\nwant\n%s", query.Name, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		if query.Title == "" || query.Description == "" {
			t.Errorf("%s needs a title and a description", query.Name)
		}
	}
}

func TestTetherViews(t *testing.T) {
	newStore(t).Tether(sample.TetherNew, tetherMorning).
		Expect("SELECT session_id, trace_id, parent_id, status, ended_at IS NULL, is_pipeline, pipeline, steps, prompt_tokens, gate_failures FROM tether_sessions",
			"solo|solo||COMPLETED|0|false||3|3000|1",
			"p1|p1||WAITING_INPUT|0|true|notes|0|0|0", "p1_plan|p1|p1|COMPLETED|0|false|notes|1|1000|0", "p1_write|p1|p1|WAITING_INPUT|0|false|notes|1|1000|0",
			"p2|p2||RUNNING|1|true|notes|0|0|0", "p2_plan|p2|p2|COMPLETED|0|false|notes|1|1000|0", "p2_write|p2|p2|RUNNING|1|false|notes|2|2000|1",
			"helper|p2|p2_write|RUNNING|1|false||1|1000|0").
		Expect("SELECT count(), sum(prompt_tokens), sum(completion_tokens), countIf(tool_ms IS NULL) FROM tether_steps", "9|9000|450|1").
		Expect("SELECT session_id, stage, stage_number, status FROM tether_stages",
			"p1_plan|plan|1|COMPLETED", "p1_write|write|2|WAITING_INPUT", "p2_plan|plan|1|COMPLETED", "p2_write|write|2|RUNNING").
		Expect("SELECT session_id, step, gate, verdict, exit_code FROM tether_gate_verdicts",
			"solo|2|test|fail|1", "solo|3|lint|pass|NULL", "solo|3|test|pass|NULL", "p2_write|2|spell|error|127").
		// 8 sessions with a start and a state, 9 calls, 8 answers and 3 ended stages.
		Expect("SELECT count(), uniqExact(event_id) FROM events WHERE source = 'tether'", "36|36").
		Expect("SELECT count(), countIf(rally_id != '' OR thread_id != '') FROM timeline", "36|0").
		Expect("SELECT (SELECT count() FROM rallies) + (SELECT count() FROM gate_verdicts) + (SELECT count() FROM turns) + (SELECT count() FROM spend)", "0")
}

func TestTetherStoresStayApartAndCopiesAddNothing(t *testing.T) {
	store, original, duplicate := newStore(t), filepath.Join(t.TempDir(), "tether.db"), filepath.Join(t.TempDir(), "backup")
	play := func(start time.Time, result string) func(*sample.Tether) {
		return func(db *sample.Tether) {
			db.Now = start
			db.Start(sample.TetherTask{ID: "ses_00000001"}).Done(result)
		}
	}
	storetest.Must(t, sample.WriteTether(original, sample.TetherOld, play(sample.Start, "first")))
	content, err := os.ReadFile(original)
	storetest.Must(t, err)
	storetest.Must(t, os.WriteFile(duplicate, content, 0o600))
	store.TetherFile(original).TetherFile(duplicate).Expect("SELECT count() FROM events", "4")
	// The same rows, after Tether has added its new column.
	store.Tether(sample.TetherNew, play(sample.Start, "first")).Expect("SELECT count() FROM events", "4")
	store.Tether(sample.TetherOld, play(sample.Start.Add(ms), "second")).Expect("SELECT count() FROM events", "8").
		Expect("SELECT session_id, result, steps, prompt_tokens FROM tether_sessions", "ses_00000001|first|1|1000", "ses_00000001|second|1|1000")
}

func TestTetherRowsEndUpRightInAnyOrder(t *testing.T) {
	moments := []func(session){
		func(s session) { s.Ask("lookup x", "") },
		func(s session) { s.Judge("tool_error").RunOutOfSteps() },
		func(s session) { s.Resume("go on").Done("Found.") },
	}
	for name, order := range map[string][]int{"oldest first": {1, 2, 3}, "newest first": {3, 2, 1}} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t)
			for _, reached := range order {
				store.Tether(sample.TetherOld, func(db *sample.Tether) {
					s := db.Start(sample.TetherTask{ID: "s"})
					for _, play := range moments[:reached] {
						play(s)
					}
				})
			}
			store.Expect("SELECT step, event_type FROM tether_steps", "1|tool_error", "2|completed").
				Expect("SELECT attrs['event_type'] FROM timeline WHERE kind = 'turn.assistant'", "tool_error", "completed").
				Expect("SELECT status, result, steps FROM tether_sessions", "COMPLETED|Found.|2").
				Expect("SELECT status, step, result FROM tether_history", "FAILED|1|Max steps (1) reached without calling `done`.", "COMPLETED|2|Found.").
				Expect("SELECT kind, ts, ended_at FROM findings", "tether_out_of_steps|2026-06-03T09:00:03.000Z|2026-06-03T09:00:08.000Z")
		})
	}
}

func TestTetherStoreWithoutTelemetry(t *testing.T) {
	newStore(t).Tether(sample.TetherOld, func(db *sample.Tether) {
		db.Start(sample.TetherTask{ID: "s"}).Call("web tides", "", "ok", "Error: unknown command `web`.")
		for _, column := range []string{"prompt_tokens", "completion_tokens", "duration_ms", "event_type"} {
			db.Exec("ALTER TABLE turns DROP COLUMN " + column)
		}
		db.Exec("DROP TABLE observations")
	}).Expect("SELECT steps, prompt_tokens FROM tether_sessions", "1|NULL").Expect("SELECT kind FROM tether_symptoms", "tether_unknown_command")
}
