package queries_test

import (
	"testing"

	"rallylog/internal/sample"
	"rallylog/normalize"
)

func TestSpendStatus(t *testing.T) {
	h := sample.New(1)
	thread := h.Thread("t")
	trace := func(id string, ledger, posthog int64) {
		answered(thread.After(minute), id, id)
		if ledger > 0 {
			h.Charge(sample.InLedger, id, "reply", ledger)
		}
		if posthog > 0 {
			h.Charge(sample.InPostHog, id, "reply", posthog)
		}
	}
	trace("too early", 0, 700)
	trace("within", 1000, 990)
	trace("beyond", 1000, 989)
	trace("no ledger", 0, 500)
	trace("no posthog", 400, 0)
	trace("neither", 0, 0)
	trace("other seam", 100, 100)
	h.Charge(sample.InLedger, "other seam", "sandbox", 900)
	trace("lost gate", 100, 100)
	h.Charge(sample.InLedger, "lost gate", "gate", 50)
	h.Charge(sample.InBoth, "no stream", "gate", 30)
	h.Charge(sample.InBoth, "no stream", "gate", 30)
	trace("too late", 0, 0)

	newStore(t).History(h).Expect("SELECT trace_id, rally_id, status, ledger_usd, posthog_usd, cost_usd FROM spend",
		"too early|too early|unchecked|NULL|0.0007|0.0007", "within|within|matched|0.001|0.00099|0.001",
		"beyond|beyond|mismatch|0.001|0.000989|0.001", "no ledger|no ledger|ledger_missing|NULL|0.0005|0.0005",
		"no posthog|no posthog|posthog_missing|0.0004|NULL|0.0004", "neither|neither|unmetered|NULL|NULL|NULL",
		"other seam|other seam|matched|0.001|0.0001|0.001", "lost gate|lost gate|mismatch|0.00015|0.0001|0.00015",
		"no stream||matched|0.00006|0.00006|0.00006", "too late|too late|unchecked|NULL|NULL|NULL",
	).Expect("SELECT source, sum(cost_usd) FROM charges GROUP BY source", "ledger|0.00361", "posthog|0.0012")
}

func TestAnAbsentCostIsNotZero(t *testing.T) {
	h := sample.New(1)
	answered(h.Thread("t"), "r", "t1")
	h.Charge(sample.InLedger, "t1", "reply", 100)
	newStore(t).Import(part(h.Threads[0], 0, 4), normalize.Input{}).
		File("posthog.jsonl", `{"uuid":"u","event":"$ai_generation","timestamp":"2026-06-03T09:00:00Z","properties":{"$ai_trace_id":"t1"}}`, normalize.Input{}).
		Expect("SELECT cost_usd, unpriced_replies FROM rallies", "NULL|1").
		Expect("SELECT source, cost_usd FROM charges", "posthog|NULL").
		History(h).Expect("SELECT status, cost_usd FROM spend", "unchecked|0.0001")
}

func TestChargesWithNoTrace(t *testing.T) {
	h := sample.New(1)
	h.Charge(sample.InPostHog, "", "reply", 1)
	h.After(minute).Charge(sample.InBoth, "", "reply", 20)
	h.After(minute).Charge(sample.InBoth, "", "reply", 300)
	const counted = "SELECT source, cost_usd FROM charges"
	newStore(t).Import(only(h, "posthog.jsonl"), normalize.Input{}).Expect(counted, "posthog|0.000001", "posthog|0.00002", "posthog|0.0003").
		History(h).Expect(counted, "posthog|0.000001", "ledger|0.00002", "ledger|0.0003").
		Expect("SELECT count() FROM spend", "0").Expect("SELECT count() FROM timeline", "5")
}

func TestLedgerExportsThatOverlap(t *testing.T) {
	const (
		noTrace = `created_at,seam,cost_usd
2026-06-03 08:00:00+00,reply,8
2026-06-03 09:00:00+00,reply,1
2026-06-03 09:00:00+00,reply,1
2026-06-03 10:00:00.25+00,reply,2
`
		noID = `created_at,seam,cost_usd,trace_id
2026-06-03 09:00:00+00,reply,1,t1
2026-06-03 09:00:00+00,reply,1,t1
2026-06-03 10:00:00.25+00,reply,2,t2
`
		whole = `id,created_at,seam,cost_usd,trace_id
c,2026-06-03 10:00:00.25+00,reply,2,t2
d,2026-06-03 11:00:00.75+00,reply,4,t3
`
		rounded = "id,created_at,seam,cost_usd,trace_id\nd,2026-06-03 11:00:00+00,reply,4,t3\n"
		counted = "SELECT toHour(ts), trace_id, cost_usd FROM charges"
	)
	final := []string{"8||8", "9|t1|1", "9|t1|1", "10|t2|2", "11|t3|4"}
	var plain normalize.Input
	t.Run("poorest first", func(t *testing.T) {
		newStore(t).File("a.csv", noTrace, plain).File("again.csv", noTrace, plain).
			Expect(counted, "8||8", "9||1", "9||1", "10||2").Expect("SELECT count() FROM coverage", "0").
			File("b.csv", noID, plain).Expect(counted, final[:4]...).
			File("rounded.csv", rounded, plain).File("c.csv", whole, plain).Expect(counted, final...).
			Expect("SELECT trace_id, ledger_usd FROM spend", "t1|2", "t2|2", "t3|4").
			Expect("SELECT ts FROM events WHERE trace_id = 't3'", "2026-06-03T11:00:00.750Z")
	})
	t.Run("richest first", func(t *testing.T) {
		newStore(t).File("c.csv", whole, plain).File("rounded.csv", rounded, plain).File("b.csv", noID, plain).File("a.csv", noTrace, plain).
			Expect(counted, final...)
	})
}

func TestTwoExportsWithNoTraceColumnCountOnce(t *testing.T) {
	exports := [][2]string{
		{"usage_events.csv", "created_at,seam,cost_usd\n2026-06-03 09:00:00+00,reply,1\n2026-06-03 10:00:00+00,reply,2\n"},
		{"posthog.csv", "uuid,event,timestamp,$ai_total_cost_usd\na,$ai_generation,2026-06-03 09:30:00+00,1\nb,$ai_generation,2026-06-03 11:00:00+00,4\n"},
	}
	for i, first := range exports {
		t.Run(first[0]+" first", func(t *testing.T) {
			newStore(t).File(first[0], first[1], normalize.Input{}).File(exports[1-i][0], exports[1-i][1], normalize.Input{}).
				Expect("SELECT source, cost_usd FROM charges", "ledger|1", "ledger|2", "posthog|4").Expect("SELECT count() FROM coverage", "0")
		})
	}
}
