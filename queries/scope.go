package queries

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"rallylog/internal/moment"
)

// Scope says which findings are wanted, so that each kind can read only what bears on those.
// Its strings are SQL, which a built-in kind names as $SINCE, $THREADS and so on.
type Scope struct {
	// Since and Until bound when they began, and may be empty. A critical one that has not ended is wanted whenever it began.
	Since, Until string
	// Lasting also wants those that ended after Since, and those of no thread that have not ended.
	Lasting bool
	// Threads is a condition on thread_id, and Traces one on any of the ids. Rallies is the
	// same as Traces, or wider, on derived_rallies. Each may be empty.
	Threads, Traces, Rallies string
	// Platform tells whether those conditions let in a finding that has no ids. It is true if empty.
	Platform string
	// Empty names the parts that are known to have no rows. A kind whose file says "-- needs: PART" is then left out.
	Empty []string
}

// SinceParam and UntilParam are the placeholders of a query's period.
const (
	SinceParam = "{since:DateTime64(3, 'UTC')}"
	UntilParam = "{until:DateTime64(3, 'UTC')}"
)

// FindingsMark stands in a statement for the findings of a scope.
const FindingsMark = "($findings)"

var (
	beginning = "toDateTime64('" + moment.Earliest.Format(time.DateOnly) + "', 3, 'UTC')"
	end       = "toDateTime64('" + moment.Latest.Format(time.DateOnly) + "', 3, 'UTC')"
)

// Findings returns a SELECT of the rows of the findings view that are in the scope.
func (s Scope) Findings() string {
	own := scan{from: "own_findings", values: map[string]string{}}
	for _, column := range findingNames {
		own.values[column] = column
	}
	selects := []string{s.selectFrom(own)}
	for _, sc := range s.scans() {
		selects = append(selects, s.selectFrom(sc))
	}
	return s.expand("SELECT * REPLACE (" + oneLineSummary + " AS summary) FROM (\n" + strings.Join(selects, "\nUNION ALL\n") + "\n)")
}

// Probe returns a SELECT of the value for Empty. ClickHouse takes far longer to plan a kind than to learn that it need not.
func (s Scope) Probe() string {
	tests := []string{"''"}
	for _, sc := range s.scans() {
		for _, name := range slices.Concat(sc.needs, sc.asks) {
			tests = append(tests, fmt.Sprintf("if((SELECT 1 FROM ($%s) LIMIT 1) IS NULL, '%[1]s', '')", name))
		}
	}
	slices.Sort(tests)
	return s.expand("SELECT [" + strings.Join(slices.Compact(tests), ", ") + "]")
}

func (s Scope) scans() []scan {
	return slices.DeleteFunc(slices.Clone(scans()), func(sc scan) bool {
		hasIDs := sc.values["thread_id"] != "" || sc.values["trace_id"] != ""
		return s.Platform == "false" && !hasIDs || slices.ContainsFunc(sc.needs, func(name string) bool { return slices.Contains(s.Empty, name) })
	})
}

func (s Scope) expand(text string) string {
	since, until := cmp.Or(s.Since, beginning), cmp.Or(s.Until, end)
	earliest := since
	if s.Lasting {
		earliest = beginning
	}
	return strings.NewReplacer("$SINCE", since, "$UNTIL", until, "$LAST", "subtractMilliseconds("+until+", 1)", "$EARLIEST", earliest, "$BEGINNING", beginning, "$END", end,
		"$THREADS", cmp.Or(s.Threads, "true"), "$TRACES", cmp.Or(s.Traces, s.Threads, "true"), "$RALLIES", cmp.Or(s.Rallies, "true"), "$PLATFORM", cmp.Or(s.Platform, "true"),
	).Replace(withParts(text, s.Empty...))
}

var findingName = regexp.MustCompile(`\b(ts|ended_at|severity|thread_id|rally_id|trace_id)\b`)

// selectFrom filters each scan by itself, and by the columns that it has, since an index is of no use behind an OR with another's.
func (s Scope) selectFrom(sc scan) string {
	wanted := []string{cmp.Or(s.Traces, s.Threads, "true")}
	if s.Until != "" {
		wanted = append(wanted, "ts < $UNTIL")
	}
	switch canEnd := sc.values["ended_at"] != ""; {
	case s.Since == "":
	case canEnd && s.Lasting:
		wanted = append(wanted, "(ts >= $SINCE OR ifNull(ended_at >= $SINCE, true))")
	case canEnd && (sc.values["severity"] == "severity" || strings.Contains(sc.values["severity"], "'critical'")):
		wanted = append(wanted, "(ts >= $SINCE OR (severity = 'critical' AND ended_at IS NULL))")
	default:
		wanted = append(wanted, "ts >= $SINCE")
	}
	values := map[string]string{"ended_at": "NULL", "evidence": "[]"}
	maps.Copy(values, sc.values)
	value := func(name string) string { return cmp.Or(values[name], "''") }
	var list []string
	for _, name := range findingNames {
		list = append(list, value(name))
	}
	return fmt.Sprintf("SELECT %s\nFROM %s\nWHERE %s", strings.Join(list, ", "), sc.from, findingName.ReplaceAllStringFunc(strings.Join(wanted, " AND "), value))
}

// betweenCall is how a saved query reads findings_between for its own period, and for its thread or all.
var betweenCall = regexp.MustCompile(regexp.QuoteMeta("findings_between(since = "+SinceParam+", until = "+UntilParam+", thread = ") + `(''|\{thread:String\})\)`)

var withWord = regexp.MustCompile(`(?i)\bwith\b`)

// Unfolded returns a statement with FindingsMark in place of its call of findings_between, and the scope of
// that call, given the parameter thread. ClickHouse analyses a view that has parameters twice, and all of it.
// It declines a statement with a WITH, since its names could hide those that the kinds read.
func Unfolded(statement, thread string) (unfolded string, scope Scope, ok bool) {
	calls, code := betweenCall.FindAllStringSubmatch(statement, -1), notCodePattern.ReplaceAllString(statement, " ")
	scope = Scope{Since: SinceParam, Until: UntilParam}
	if len(calls) != 1 || !strings.Contains(code, "findings_between(") || strings.Contains(statement, FindingsMark) || withWord.MatchString(code) {
		return statement, scope, false
	}
	if calls[0][1] != "''" && thread != "" {
		scope.Threads, scope.Platform = "thread_id = {thread:String}", "false"
	}
	return strings.Replace(statement, calls[0][0], FindingsMark, 1), scope, true
}
