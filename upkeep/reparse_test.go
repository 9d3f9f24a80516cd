package upkeep_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"rallylog/internal/storetest"
	"rallylog/normalize"
	"rallylog/upkeep"
)

func (s store) reparse(mapping *normalize.Mapping) (done upkeep.Reparsed) {
	s.t.Helper()
	s.tend(func(keeper *upkeep.Keeper) (err error) {
		done, err = keeper.Reparse(s.t.Context(), mapping, false)
		return err
	})
	return done
}

func TestAReparseGivesWhatAnImportUnderTheRightMappingWould(t *testing.T) {
	t.Parallel()
	h, _ := crowd()
	files := h.Files()
	renamed := strings.NewReplacer(`"traceId"`, `"span"`, "trace_id=", "span=", "[dispatch.gate]", "[gate]", "$ai_trace_id", "span", ",trace_id,", ",span,")
	for name, content := range files {
		files[name] = []byte(renamed.Replace(string(content)))
	}
	// Two real charges that look alike, with no ids, in local time and day first.
	files["alike.csv"] = append([]byte("created_at,seam,cost_usd,span\n"), bytes.Repeat([]byte("03/05/2026 12:00:00,reply,0.5,t1\n"), 2)...)
	files["pretty.log"] = []byte("POST https://app.example/api/x - Ok @ 03/05/2026, 12:00:00\n  (log) [gate] bot=polo verdict=no span=t1\n  (log) more\nof it\n✘ [ERROR] Error: late\n")
	files["conductor.log"] = []byte("2026-05-03T10:00:00Z app[m1] ams [info][run] span=t1\n2026-05-03T10:00:00Z app[m1] ams [info][run] span=t1\n")
	files["workflow_runs.json"] = []byte(`{"task_id":"r1","task_name":"job","state":"running","enqueue_at":"2026-05-03 12:00:00","params":{"room":"` + thread + `"}}`)
	right := normalize.DefaultMapping()
	right.EntryTrace, right.LogTrace, right.GateTags, right.RunThread = []string{"payload.span"}, []string{"span", "trace"}, []string{"gate"}, []string{"room"}
	right.Ledger.Trace, right.PostHog.Trace = []string{"span"}, []string{"span"}
	storetest.Must(t, right.Compile())
	input := normalize.Input{Zone: time.FixedZone("", 2*3600), DateOrder: "dmy"}

	s := newStore(t)
	s.Import(files, input)
	if done := s.reparse(nil); done.Changed+done.Unreadable != 0 {
		t.Errorf("under the same mapping: %+v", done)
	}
	if done := s.reparse(right); done.Changed == 0 || done.Unreadable != 0 {
		t.Errorf("under the right mapping: %+v", done)
	}
	input.Mapping = right
	fresh := storetest.New(t).Import(files, input)
	// An export that had no trace column gave no coverage, and a table's row keeps its id.
	compared := []string{
		"SELECT * FROM timeline WHERE source != 'postgres'", "SELECT * EXCEPT event_id FROM events WHERE source = 'postgres'",
		"SELECT * EXCEPT cost_usd, ifNull(cost_usd, 0) FROM rallies", "SELECT * FROM charges", "SELECT * FROM gate_verdicts", "SELECT trace_id, rally_id, ledger_usd, posthog_usd FROM spend",
	}
	for _, query := range compared {
		s.Expect(query, fresh.Rows(query)...)
	}
	if done := s.reparse(right); done.Changed != 0 {
		t.Errorf("a second time: %+v", done)
	}
	delete(files, "workflow_runs.json")
	storetest.SameRows(t, "after an import of the same", s.Import(files, input).Rows("SELECT * FROM spend"), fresh.Rows("SELECT * FROM spend"))
	s.Expect("SELECT count() FROM events", fresh.Rows("SELECT count() FROM events")...)
}
