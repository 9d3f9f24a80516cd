package queries_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/internal/storetest"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

type finding struct {
	Time     time.Time  `ch:"ts"`
	EndedAt  *time.Time `ch:"ended_at"`
	Kind     string     `ch:"kind"`
	Severity string     `ch:"severity"`
	Thread   string     `ch:"thread_id"`
	Whole    string     `ch:"whole"`
}

const wholeFindings = "SELECT ts, ended_at, kind, severity, thread_id, toString(tuple(f.*)) AS whole FROM "

// checkScopes gives each finding the narrowest scopes that hold it, so that a kind which reads too little around a scope gets it wrong.
func checkScopes(t *testing.T, store *storetest.Store) {
	client, err := store.Reader(t.Context())
	storetest.Must(t, err)
	defer client.Close()
	var all []finding
	storetest.Must(t, client.Select(t.Context(), &all, wholeFindings+"findings AS f ORDER BY ts DESC, whole", nil))
	checked := map[string]bool{}
	check := func(scope queries.Scope, params clickhouse.Params, wanted func(finding) bool) {
		what := fmt.Sprint(scope, params)
		if checked[what] {
			return
		}
		checked[what] = true
		var found []finding
		storetest.Must(t, client.Scan(t.Context(), scope.Probe(), params, &scope.Empty))
		storetest.Must(t, client.Select(t.Context(), &found, wholeFindings+"("+scope.Findings()+") AS f", params))
		var got, want []string
		for _, f := range found {
			got = append(got, f.Whole)
		}
		for _, f := range all {
			// A lasting scope may hold any finding that has not ended.
			if wanted(f) || scope.Lasting && f.EndedAt == nil && slices.Contains(got, f.Whole) {
				want = append(want, f.Whole)
			}
		}
		storetest.SameRows(t, what, got, want)
	}
	checkMoment := func(at time.Time, lasting bool) {
		scope := queries.Scope{Since: queries.SinceParam, Until: queries.UntilParam, Lasting: lasting}
		check(scope, clickhouse.Params{"since": at, "until": at.Add(ms)}, func(f finding) bool {
			if f.EndedAt == nil {
				return f.Time.Equal(at) || f.Time.Before(at) && (f.Severity == "critical" || lasting && f.Kind == "coverage_gap")
			}
			return f.Time.Equal(at) || lasting && f.Time.Before(at) && !f.EndedAt.Before(at)
		})
	}
	for _, f := range all {
		if f.EndedAt == nil && checked[f.Kind] {
			continue // Each check takes a quarter of a second.
		}
		checked[f.Kind] = true
		if checkMoment(f.Time, false); f.EndedAt != nil {
			checkMoment(*f.EndedAt, true)
		} else if f.Severity == "critical" {
			checkMoment(f.Time.AddDate(0, 1, 0), false)
		}
	}
	if at := slices.IndexFunc(all, func(f finding) bool { return f.Thread != "" }); at >= 0 {
		check(queries.Scope{Threads: "thread_id = {thread:String}", Platform: "false"}, clickhouse.Params{"thread": all[at].Thread},
			func(f finding) bool { return f.Thread == all[at].Thread })
	}
}

func TestOnlyAPlainCallOfFindingsBetweenIsUnfolded(t *testing.T) {
	call := "findings_between(since = " + queries.SinceParam + ", until = " + queries.UntilParam + ", thread = {thread:String})"
	for statement, want := range map[string]bool{
		queries.BuiltIn("findings").SQL:                                true,
		queries.BuiltIn("findings_by_kind").SQL:                        true,
		queries.BuiltIn("findings_over_time").SQL:                      true,
		queries.BuiltIn("severe_findings").SQL:                         true,
		"WITH spend AS (SELECT 1) SELECT * FROM " + call:               false,
		"SELECT 1 -- " + call:                                          false,
		"SELECT '" + queries.FindingsMark + "' FROM " + call:           false,
		"SELECT * FROM " + strings.Replace(call, "{since", "{from", 1): false,
	} {
		if unfolded, _, ok := queries.Unfolded(statement, ""); ok != want || !ok && unfolded != statement {
			t.Errorf("unfolded is %t for %s", ok, statement)
		}
	}
}
