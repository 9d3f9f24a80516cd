package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
)

func TestFormats(t *testing.T) {
	u := newUser(t)
	const query = `SELECT toDateTime64('2026-06-03 09:00:00', 3) AS ts, toDecimal128('0.000001230000', 12) AS usd, -1 AS n,
		if(number = 0, '=1+1|<b>\x1b[2J\n', NULL) AS text, ['a'] AS list, map('k', 2) AS attrs FROM numbers(2)`
	first := `{"ts":"2026-06-03T09:00:00.000Z","usd":0.00000123,"n":-1,"text":"=1+1|<b>\u001b[2J\n","list":["a"],"attrs":{"k":2}}`
	second := `{"ts":"2026-06-03T09:00:00.000Z","usd":0.00000123,"n":-1,"text":null,"list":["a"],"attrs":{"k":2}}`
	for format, want := range map[string]string{
		"jsonl": first + "\n" + second + "\n",
		"json":  "[\n" + first + ",\n" + second + "\n]\n",
		"csv": "ts,usd,n,text,list,attrs\n" +
			"2026-06-03T09:00:00.000Z,0.00000123,-1,\"'=1+1|<b>\x1b[2J\n\"," + `"[""a""]","{""k"":2}"` + "\n" +
			`2026-06-03T09:00:00.000Z,0.00000123,-1,,"[""a""]","{""k"":2}"` + "\n",
		"markdown": "| ts | usd | n | text | list | attrs |\n|---|---|---|---|---|---|\n" +
			`| 2026-06-03T09:00:00.000Z | 0.00000123 | -1 | =1+1\|\<b\>\\x1b\[2J\\n | \["a"\] | {"k":2} |` + "\n" +
			`| 2026-06-03T09:00:00.000Z | 0.00000123 | -1 | NULL | \["a"\] | {"k":2} |` + "\n",
		"table": `ts                               usd   n  text               list   attrs
────────────────────────  ──────────  ──  ─────────────────  ─────  ───────
2026-06-03T09:00:00.000Z  0.00000123  -1  =1+1|<b>\x1b[2J\n  ["a"]  {"k":2}
2026-06-03T09:00:00.000Z  0.00000123  -1  NULL               ["a"]  {"k":2}
`,
	} {
		if got, _ := u.run(0, "sql", "--format", format, query); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", format, got, want)
		}
		omits(t, u.inTerminal("sql", "--format", format, query), "\x1b")
	}
	if got, _ := u.run(0, "sql", "--format", "parquet", query); !strings.HasPrefix(got, "PAR1") || !strings.HasSuffix(got, "PAR1") {
		t.Errorf("not Parquet: %q", got)
	}
	if got, _ := u.run(0, "sql", "--format", "json", "SELECT * FROM rallies"); got != "[]\n" {
		t.Errorf("no rows print as %q", got)
	}
	u.expect("SELECT (SELECT (min(number), max(number)) FROM numbers(3)), (SELECT (number, 1) FROM numbers(0)), []", `"[0,2]",,[]`)
	u.expect("SELECT NULL, (1, 'a'), toUInt256(7), toUUID('00000000-0000-4000-8000-000000000001'), toDate('2026-06-03'), 0.5, true, 'why?'",
		`,"[1,""a""]",7,00000000-0000-4000-8000-000000000001,2026-06-03,0.5,true,why?`)
}

func TestSQLIsReadOnly(t *testing.T) {
	u := newUser(t)
	for _, statement := range []string{
		"DROP VIEW rallies", "TRUNCATE TABLE stored_events", "INSERT INTO rounds SELECT 1, 2, 3", "DELETE FROM stored_events WHERE 1",
		"SELECT 1 SETTINGS readonly = 0", "SYSTEM STOP MERGES stored_events",
	} {
		if _, said := u.run(1, "sql", statement); !strings.Contains(said, "privileges") && !strings.Contains(said, "readonly") {
			t.Errorf("%s: %s", statement, said)
		}
	}
}

func TestQuery(t *testing.T) {
	u := newUser(t)
	h := sample.New(1)
	h.Charge(sample.InLedger, "t1", "gate", 1)
	h.Now = time.Now().UTC().Add(-time.Hour)
	h.Charge(sample.InLedger, "t2", "reply", 20)
	storetest.Must(t, h.Write(u.folder))
	u.run(0, "import", ".")
	seams := func(flags ...string) string {
		out, _ := u.run(0, append([]string{"query", "spend-by-seam", "--format", "csv"}, flags...)...)
		return out
	}
	mentions(t, seams(), "gate,0.000001", "reply,0.00002")
	omits(t, seams("--since", "2h"), "gate")
	omits(t, seams("--until", "2026-06-04"), "reply")
	omits(t, seams("--until", "2026-06-03T11:00:00+02:00"), "gate")
	mentions(t, seams("--since", "2026-06-03 09:00:00"), "gate")

	u.write(filepath.Join("mine", "queries", "echo.sql"), "-- title: Echo\n-- param: n = 2\nSELECT {text:String} AS text, {n:UInt8} AS n;\n")
	u.env = append(u.env, "RALLYLOG_LIBRARY=mine")
	list, _ := u.run(0, "query")
	mentions(t, list, "Echo", "text (required), n=2", "recent_rallies")
	if out, _ := u.run(0, "query", "echo", "--format", "jsonl", "--param", `text=a\b'); DROP VIEW rallies; --`); out != `{"text":"a\\b'); DROP VIEW rallies; --","n":2}`+"\n" {
		t.Errorf("got %s", out)
	}
	for complaint, args := range map[string][]string{
		"needs --param text=": {"echo"}, "has no parameter": {"tools", "-p", "x=1"}, "cannot be parsed": {"echo", "-p", "text=", "-p", "n=many"},
		"spend_by_day": {"spend"}, "not a time": {"tools", "--since", "06/03"}, "no effect": {"echo", "--since", "2h"}, "choose from": {"tools", "--format", "xml"},
	} {
		_, said := u.run(1, append([]string{"query"}, args...)...)
		mentions(t, said, complaint)
	}
}
