package normalize

import (
	"strings"
	"testing"
	"time"
)

var ledgerForms = map[string]string{
	"psql csv":    "created_at,seam,key_source,cost_usd,trace_id,model,input_tokens\n2026-06-03 16:05:09.12+02,gate,house,1.23e-06,a,,1234567\n",
	"spreadsheet": "sep=;\r\nUsage, June;;\r\n;;\r\nCreated At;SEAM;keySource;Cost (USD);Trace ID;Model;Input tokens\r\n;;;;;;\r\n" + `03.06.2026 14:05:09,12;"gate"; house ;0,00000123;a;;1.234.567;` + "\r\n",
	"tabs":        "trace_id\tcreated_at\tseam\tkey_source\tcost_usd\tmodel\tinput_tokens\na\t2026-06-03 19:35:09.120999+05:30\tgate\thouse\t$0.00000123\t\\N\t1,234,567",
	"psql table": `        created_at         | seam | key_source |  cost_usd   | trace_id | input_tokens | model
---------------------------+------+------------+-------------+----------+--------------+------
 2026-06-03 14:05:09.12+00 | gate | house      | 0.000001230 | a        |      1234567 |
(1 row)

`,
	"supabase table": `Connecting to remote database...
┌──────────────────────────────────┬──────┬────────────┬──────────┬──────────┬───────┬──────────────┐
│            created_at            │ seam │ key_source │ cost_usd │ trace_id │ model │ input_tokens │
├──────────────────────────────────┼──────┼────────────┼──────────┼──────────┼───────┼──────────────┤
│ 2026-06-03 14:05:09.12 +0000 UTC │ gate │ house      │ 1.23e-06 │ a        │ NULL  │ 1.234567e+06 │
└──────────────────────────────────┴──────┴────────────┴──────────┴──────────┴───────┴──────────────┘
`,
	"old mac":    "created_at,seam,key_source,cost_usd,trace_id,input_tokens\r2026-06-03T14:05:09.12Z,gate,house,0.00000123,a,1234567\r",
	"json lines": ledgerObject + "\n",
	"json array": "[" + ledgerObject + "]",
	"json rows":  `{"boundary":"0","rows":[` + ledgerObject + `],"warning":"rows are data"}`,
}

const ledgerObject = `{"created_at":"2026-06-03T14:05:09.12+00:00","seam":"gate","key_source":"house","cost_usd":0.000001230,"trace_id":"a","model":null,"input_tokens":1234567}`

func TestLedgerForms(t *testing.T) {
	id := only(t, read(t, ledgerObject, Input{}).events).ID
	for name, text := range ledgerForms {
		t.Run(name, func(t *testing.T) {
			out := read(t, text, Input{})
			got := only(t, out.events)
			equal(t, "event", got, kept{
				ID: id, Time: t0 + 120, Source: Ledger, Kind: "charge", Level: "info", Trace: "a", Raw: got.Raw, Flags: Anonymous, Detail: 3,
				Attrs: attrs{"seam": "gate", "key_source": "house", "cost_usd": "0.00000123", "input_tokens": "1234567"},
			})
			equal(t, "span", only(t, out.spans), Span{Source: Ledger, Since: t0 + 120, Until: t0 + 120, How: "file", Anonymous: true})
			equal(t, "records", out.tally.Records, 1)
		})
	}
}

func TestLedgerIdentityAndJoins(t *testing.T) {
	const row = "2026-06-03 14:05:09+00,reply,0.5\n"
	bare := read(t, "created_at,seam,cost_usd\n"+row+row, Input{CoversSince: time.UnixMilli(t0), CoversUntil: modified})
	equal(t, "look-alikes stay two", len(bare.stored()), 2)
	equal(t, "flags and detail", []any{bare.events[0].Flags, bare.events[0].Detail}, []any{Anonymous | Unjoinable, uint8(0)})
	equal(t, "span", only(t, bare.spans).Source, unjoinableLedger)
	contains(t, bare.notes(), "add id and trace_id")

	thin := only(t, read(t, "id,created_at,seam,cost_usd\n7,"+row, Input{}).events)
	full := only(t, read(t, `{"id":7,"created_at":"2026-06-03T14:05:09.4Z","cost_usd":null,"trace_id":null,"thread_id":"t","agent_id":"b","house_id":"h"}`, Input{}).events)
	equal(t, "id", thin.ID, full.ID)
	equal(t, "a null trace is joinable, and a null cost absent", []any{full.Flags, full.Attrs, full.Thread, full.Agent},
		[]any{Flags(0), attrs{"house_id": "h"}, "t", "b"})
}

func TestTableFaults(t *testing.T) {
	out := readLoosely(t, `id,created_at,cost_usd,note
1,2026-06-03T14:05:09Z,1,"two
lines, ""quoted"""
2,2026-06-03T14:05:09Z,lots,
3,2026-06-03T14:05:09Z
4,1970-01-01T00:00:00Z,1,
5,2026-06-03T14:05:09Z,1,"never closed
6,2026-06-03T14:05:09Z,1,fine
cost_usd,id,created_at
2,7,2026-06-03T14:05:09Z
"1,234",8,2026-06-03T14:05:09Z
`, Input{Name: "u.csv"})
	equal(t, "rows", each(out.events, func(e kept) string { return e.Raw }), []string{
		`{"id":"1","created_at":"2026-06-03T14:05:09Z","cost_usd":"1","note":"two\u000alines, \"quoted\""}`,
		`{"id":"6","created_at":"2026-06-03T14:05:09Z","cost_usd":"1","note":"fine"}`,
		`{"cost_usd":"2","id":"7","created_at":"2026-06-03T14:05:09Z"}`,
	})
	equal(t, "rejects", each(out.rejects, func(r Reject) string { return r.Origin + " " + r.Reason }), []string{
		`u.csv:4 cost_usd "lots" is not an amount of dollars with at most 26 digits before the point`,
		"u.csv:5 the row has 2 cells for 4 columns",
		`u.csv:6 created_at "1970-01-01T00:00:00Z" is not between the years 2000 and 2100`,
		"u.csv:7 a quoted cell is not closed where it should be",
		`u.csv:11 cost_usd "1,234" may have a decimal comma or a thousands separator; export it with a decimal point`,
	})
}

const (
	generation = `{"$ai_trace_id":"a","trace_id":"b","$ai_total_cost_usd":0.25,"$ai_model":"m","$ai_provider":"p",` +
		`"$ai_input_tokens":3,"$ai_output_tokens":4,"$ai_cache_read_input_tokens":5,"seam":"reply","id":"other"}`
	posthogObject = `{"uuid":"u1","event":"$ai_generation","properties":` + generation + `,"timestamp":"2026-06-03T14:05:09.5Z"}`
	posthogNames  = `"columns":["uuid","event","timestamp","properties"]`
)

var (
	posthogRows  = `"results":[["u1","$ai_generation","2026-06-03T14:05:09.500000Z",` + string(appendQuoted(nil, []byte(generation))) + `]]`
	posthogForms = map[string]string{
		"batch":         posthogObject + "\n",
		"webhook":       `{"event":` + posthogObject + `,"person":{"id":"p"}}`,
		"query":         `{"cache_key":"k",` + posthogNames + "," + posthogRows + `,"types":[["uuid","UUID"]]}`,
		"columns last":  "{" + posthogRows + "," + posthogNames + "}",
		"events api":    `{"next":null,"results":[` + strings.Replace(posthogObject, "uuid", "id", 1) + "]}",
		"csv with json": "uuid,event,timestamp,properties\nu1,$ai_generation,2026-06-03 14:05:09.5+00:00,\"" + strings.ReplaceAll(generation, `"`, `""`) + "\"\n",
		"dotted csv": "*.uuid,*.event,*.timestamp,*.properties.$ai_trace_id,properties.$ai_total_cost_usd,properties.$ai_model,$ai_provider," +
			"$ai_input_tokens,$ai_output_tokens,$ai_cache_read_input_tokens,properties.seam\nu1,$ai_generation,2026-06-03T14:05:09.5Z,a,0.25,m,p,3.0,4,5,reply\n",
	}
)

func TestPostHogForms(t *testing.T) {
	id := only(t, read(t, posthogObject, Input{}).events).ID
	for name, text := range posthogForms {
		got := only(t, read(t, text, Input{}).events)
		equal(t, name, got, kept{
			ID: id, Time: t0 + 500, Source: PostHog, Kind: "charge", Level: "info", Trace: "a", Raw: got.Raw, Detail: 3,
			Attrs: attrs{"seam": "reply", "model": "m", "provider": "p", "cost_usd": "0.25", "input_tokens": "3", "output_tokens": "4", "cache_read_tokens": "5"},
		})
	}
}

func TestPostHogOddities(t *testing.T) {
	mirrored := only(t, read(t, `{"uuid":"u","event":"dispatch.gate","timestamp":1780495509,"properties":{"traceId":"a","$lib":"x","verdict":"no"}}`, Input{}).events)
	equal(t, "mirrored", []any{mirrored.Kind, mirrored.Trace, mirrored.Attrs}, []any{"posthog.dispatch.gate", "a", attrs{"trace_id": "a", "verdict": "no"}})

	unpriced := only(t, read(t, `{"uuid":"u","event":"$ai_generation","timestamp":"2026-06-03T14:05:09Z","properties":{}}`, Input{}).events)
	equal(t, "no cost and no trace", []any{unpriced.Attrs, unpriced.Flags}, []any{attrs{}, Flags(0)})

	broken := readLoosely(t, posthogObject+"\n"+strings.TrimSuffix(posthogObject, "}")+",}\n", Input{})
	equal(t, "a broken event's properties are no record", []int{len(broken.events), len(broken.rejects)}, []int{1, 1})

	out := read(t, `{"columns":["timestamp","$ai_total_cost_usd"],"hasMore":true,"results":[["2026-06-03 14:05:09",1]]}`, Input{})
	equal(t, "flags", only(t, out.events).Flags, Anonymous|Unjoinable)
	contains(t, out.notes(), "no trace column", "LIMIT", "read as UTC")
}

func TestAKeywordInCapitalsIsTheSameKeyword(t *testing.T) {
	out := readLoosely(t, "id,created_at,seam,key_source,cost_usd\n1,2026-06-03T14:05:09Z,Gate,HOUSE,1\n", Input{Name: "u.csv"})
	equal(t, "attrs", out.events[0].Attrs, attrs{"seam": "gate", "key_source": "house", "cost_usd": "1"})
}
