package upkeep_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
	"rallylog/upkeep"
)

func (s store) retain(r upkeep.Retention) {
	s.t.Helper()
	s.tend(func(keeper *upkeep.Keeper) error { return keeper.Retain(s.t.Context(), r) })
}

func TestTextExpiresAndFiguresStay(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	h := sample.New(1)
	h.Now = time.Now().AddDate(0, 0, -40)
	old, private := h.Now, h.Thread(thread)
	confide(h, private, trace, secret)
	h.Play(private, sample.Ambient, sample.InBoth)
	h.Now = time.Now().AddDate(0, 0, -2)
	confide(h, private, "recent", "axolotl")
	s.History(h).Feed(func(sink normalize.Sink) error {
		return sink.Reject(&normalize.Reject{Time: old.UnixMilli(), Raw: []byte(secret)})
	})
	s.tether(func(t *sample.Tether) {
		t.Now = old
		t.Start(sample.TetherTask{ID: "ses_1", Goal: secret, Gates: []string{secret}}).View(secret, secret).View("other", "text").
			Write(secret, secret).FailGate(secret, 127, secret).Stop("FAILED", secret).Resume(secret).Done(secret)
	})
	s.exec("ALTER TABLE stored_events MATERIALIZE INDEX by_word SETTINGS mutations_sync = 2")
	const figures = `SELECT toString(tuple(* EXCEPT (prompt, error))) FROM rallies UNION ALL SELECT toString(tuple(*)) FROM spend
		UNION ALL SELECT toString((ts, kind, rally_id)) FROM findings UNION ALL SELECT toString((event_id, rally_id, link)) FROM timeline
		UNION ALL SELECT toString((bot, verdict)) FROM gate_verdicts UNION ALL SELECT toString((status, steps)) FROM tether_sessions`
	before, recent := s.Rows(figures), inTables(s.Store, "axolotl")
	s.holds(secret)

	s.retain(upkeep.Retention{TextDays: 30})
	storetest.Must(t, s.Settle(t.Context()))
	s.lacks(secret)
	s.Expect(figures, before...).Expect("SELECT count() FROM stored_events WHERE hasAllTokens(searchable, '"+secret+"')", "0")
	storetest.SameRows(t, "recent text", inTables(s.Store, "axolotl"), recent)
	storetest.SameRows(t, "after an import of the same", inTables(s.History(h), secret), nil)

	// What is derived anew from figures alone finds no fault that the text did not show.
	const faults = "SELECT ts, kind FROM findings WHERE kind NOT LIKE 'tether%'"
	copied := restored(t, s.Store)
	copied.Expect(faults, s.Rows(faults)...).Expect("SELECT kind FROM findings WHERE kind LIKE 'tether%'").Expect(money, s.Rows(money)...)

	// The day turns while nothing arrives.
	s.exec("INSERT INTO upkeep_retention (text_days, applied_on) SELECT 1, yesterday()")
	intake, err := s.Intake(t.Context(), 0)
	storetest.Must(t, err)
	defer intake.Close()
	testkit.Eventually(t, "the next day's text to expire", func() bool {
		return s.Rows("SELECT argMax(applied_on = today(), set_at) FROM upkeep_retention")[0] == "1"
	})
	storetest.SameRows(t, "the next day", inTables(s.Store, "axolotl"), nil)
}

func TestWhatExpiresGoesWholeAndLeavesNoFalseFault(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	retention := upkeep.Retention{AllDays: 30}
	_, horizon := retention.Horizons()
	h := sample.New(1)
	h.Now = horizon.Add(-time.Hour)
	lasting := h.Thread("lasting")
	confide(h, h.Thread(thread), trace, secret)
	h.Play(lasting, sample.Ambient, sample.InBoth)
	// The ledger has this rally's charge before the horizon, and PostHog after it.
	h.Now = horizon.Add(-time.Second)
	h.Post().Log("[dispatch.gate] bot=marco verdict=yes")
	lasting.Chat("ada", "at midnight").Signal("started", "across")
	h.Charge(sample.InLedger, "across", "reply", 700)
	h.After(2*time.Second).Charge(sample.InPostHog, "across", "reply", 700)
	lasting.Reply("marco", "yes").Signal("completed", "across")
	h.After(time.Hour).Play(lasting, sample.Mention, sample.InBoth)
	h.Sweep(horizon.Add(-time.Hour), h.Now)
	h.Tables = map[string][]sample.Object{"threads": {{"id": "lasting", "name": "Still here"}}}
	files := h.Files()
	s.Import(map[string][]byte{"threads.json": files["tables/threads.json"]}, normalize.Input{Modified: horizon.Add(-time.Hour)})
	delete(files, "tables/threads.json")
	s.Import(files, normalize.Input{Modified: time.Now()})

	from := fmt.Sprintf(" >= toDateTime(%d)", horizon.Unix()-1)
	const rallies, spend, faults = "SELECT * FROM rallies", "SELECT trace_id, status, cost_usd FROM spend", "SELECT ts, kind FROM findings"
	wanted := map[string][]string{rallies: s.Rows(rallies + " WHERE started_at" + from), spend: s.Rows(spend + " WHERE ts" + from), faults: s.Rows(faults + " WHERE ts" + from)}
	if len(wanted[rallies]) != 2 || !strings.Contains(strings.Join(wanted[spend], " "), "across|matched") {
		t.Fatalf("the history is not as meant: %q", wanted)
	}
	check := func(s *storetest.Store) {
		t.Helper()
		for query, rows := range wanted {
			s.Expect(query, rows...)
		}
		s.Expect("SELECT count() FROM coverage WHERE NOT since"+from, "0")
		storetest.SameRows(t, "what expired", inTables(s, trace, secret), nil)
	}
	s.retain(retention)
	check(s.Store)
	check(s.Import(files, normalize.Input{Modified: time.Now()}))
	check(restored(t, s.Store))
}
