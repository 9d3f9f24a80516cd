package upkeep_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
	"rallylog/upkeep"
)

func TestOnlyARowThatIsProvenAtFaultIsSetAside(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	h, played := sample.Generate(1, 20)
	h.Thread(thread).Chat("ada", "poison")
	s.Expect("SELECT count() FROM events", "0")

	s.exec("ALTER TABLE stored_events ADD CONSTRAINT rule CHECK length(source) = 0")
	s.queue(h)
	intake, err := s.Intake(t.Context(), time.Millisecond)
	storetest.Must(t, err)
	if err := intake.Settle(t.Context()); err == nil || !strings.Contains(err.Error(), "refuses every row") {
		t.Errorf("with a table that takes nothing: %v", err)
	}
	intake.Close()

	s.exec("ALTER TABLE stored_events DROP CONSTRAINT rule, ADD CONSTRAINT other CHECK message != 'poison'")
	s.Expect("SELECT count() FROM rallies WHERE thread_id != '"+thread+"'", fmt.Sprint(len(played))).
		Expect("SELECT JSONExtractString(raw, 'payload', 'text'), reason LIKE 'ClickHouse refused it%other%' FROM rejects", "poison|1")
	retry := func() *storetest.Store {
		storetest.Must(t, s.Tend(t.Context(), func(keeper *upkeep.Keeper, intake *pipeline.Intake) error {
			_, err := keeper.Retry(t.Context(), upkeep.Retrial{}, intake, intake.Flush)
			return err
		}))
		return s.Store
	}
	retry().Expect("SELECT count() FROM rejects", "1")
	s.exec("ALTER TABLE stored_events DROP CONSTRAINT other")
	retry().Expect("SELECT count() FROM rejects", "0").Expect("SELECT prompt FROM rallies WHERE thread_id = '"+thread+"'", "poison")
}

func TestAnAbsurdTimeInAPackBecomesNoDate(t *testing.T) {
	t.Parallel()
	newStore(t).Feed(func(sink normalize.Sink) error {
		for i, at := range []int64{math.MinInt64, 0, 1_780_000_000, 1_780_000_000_000, 253_402_300_799_000, math.MaxInt64} {
			chat := normalize.Event{ID: normalize.ID{byte(i)}, Time: at, Source: normalize.Stream, Kind: "chat", Thread: []byte(thread), EntryID: []byte("e"), Raw: fmt.Append(nil, at)}
			storetest.Must(t, sink.Event(&chat))
		}
		return sink.Span(normalize.Span{Source: normalize.Ledger, Since: math.MinInt64, Until: math.MaxInt64, How: "file"})
	}).Expect("SELECT toYear(started_at) FROM rallies", "2026").Expect("SELECT count() FROM rejects WHERE reason LIKE '%not between%'", "5").
		Expect("SELECT toYear(since), toYear(until) FROM coverage", "1974|2101")
}
