package queries

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Severities are a finding's possible severities, the gravest first.
var Severities = []string{"critical", "error", "warning", "info"}

// Kind is one kind of finding: a SELECT that gives ts and summary, and any of
// ended_at, thread_id, rally_id, trace_id, evidence and advice. Its file opens with:
//
//	-- severity: warning
//	-- advice: What to do, unless the SELECT says
type Kind struct {
	Name, Severity, Advice string
	// text is the file's SELECT.
	text string
}

const oneLineSummary = `replaceRegexpAll(leftUTF8(ifNull(summary, ''), 300), '\\s+', ' ')`

// A name that the SELECT of a user's file lacks falls back on the WITH. Times and ids
// pass through untouched, so that a filter on them still reaches an index.
const kindTemplate = `SELECT * FROM (
WITH CAST(NULL, 'Nullable(DateTime64(3, \'UTC\'))') AS ended_at, '' AS thread_id, '' AS rally_id, '' AS trace_id, %[3]s AS advice, CAST([], 'Array(UUID)') AS evidence
SELECT * FROM (SELECT ts, ended_at, %[1]s, %[2]s, thread_id, rally_id, trace_id, ` + oneLineSummary + `, advice, evidence FROM (
%[4]s
)))`

// noFindings names the columns of a union, and is all of one that has no kinds.
const noFindings = `SELECT toDateTime64(0, 3, 'UTC') AS ts, toNullable(ts) AS ended_at, '' AS kind, '' AS severity, '' AS thread_id,
    '' AS rally_id, '' AS trace_id, '' AS summary, '' AS advice, CAST([], 'Array(UUID)') AS evidence WHERE false`

func kindOf(f file) (Kind, error) {
	severity := cmp.Or(strings.ToLower(f.directive("severity")), "warning")
	if !slices.Contains(Severities, severity) {
		return Kind{}, fmt.Errorf("%s.sql: the severity %q is not one of %s", f.name, severity, strings.Join(Severities, ", "))
	}
	return Kind{f.name, severity, f.directive("advice"), strings.TrimRight(f.text, "; \t\r\n")}, nil
}

func kindsOf(found []file) (kinds []Kind, err error) {
	for _, f := range found {
		kind, err := kindOf(f)
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

// Kinds returns the built-in kinds.
func Kinds() []Kind {
	kinds, err := kindsOf(builtIn("findings"))
	if err != nil {
		panic(err) // The files are embedded.
	}
	return kinds
}

// OwnKinds returns the kinds in a user's folder.
func OwnKinds(folder string) ([]Kind, error) {
	found, err := readFolder(os.DirFS(folder), ".")
	if err != nil {
		return nil, err
	}
	return kindsOf(found)
}

// Union is a SELECT of all that a user's kinds find.
func Union(kinds []Kind) string {
	selects := []string{noFindings}
	for _, kind := range kinds {
		selects = append(selects, fmt.Sprintf(kindTemplate, Quote(kind.Name), Quote(kind.Severity), Quote(kind.Advice), kind.text))
	}
	return strings.Join(selects, "\nUNION ALL\n")
}

// OwnFindingsView returns the statement that makes these the user's kinds.
// mark ends the view's comment, to tell later which kinds it has.
func OwnFindingsView(kinds []Kind, mark string) string {
	return "CREATE OR REPLACE VIEW " + ownFindings(kinds, mark)
}

func ownFindings(kinds []Kind, mark string) string {
	return fmt.Sprintf("own_findings (%s) AS\n(%s)\nCOMMENT %s", findingColumns, Union(kinds), Quote(OwnFindingsComment(mark)))
}

// OwnFindingsComment is the comment of the view that has this mark.
func OwnFindingsComment(mark string) string {
	return "The part of findings that your own files define. " + mark
}

// Trial is a statement that fails if the kind would break the findings view.
func (k Kind) Trial() string {
	return "SELECT CAST(ts, 'DateTime64(3)'), CAST(evidence, 'Array(UUID)'), * FROM (" + Union([]Kind{k}) + ") LIMIT 0"
}

var findingNames = []string{"ts", "ended_at", "kind", "severity", "thread_id", "rally_id", "trace_id", "summary", "advice", "evidence"}

const findingColumns = `
    ts DateTime64(3, 'UTC') COMMENT 'When the fault began',
    ended_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When it healed; NULL if it has not, or cannot',
    kind String COMMENT 'The name of the file that found it',
    severity String COMMENT 'critical, error, warning or info',
    thread_id String COMMENT 'The thread affected, or empty',
    rally_id String COMMENT 'The rally affected, or empty',
    trace_id String COMMENT 'The trace affected, or empty',
    summary String COMMENT 'What happened, on one line',
    advice String COMMENT 'What to do',
    evidence Array(UUID) COMMENT 'The event_ids of the events that show it'
`

// findingsViews leaves the user's kinds as they are, so that a broken file of theirs can never stop a load.
func findingsViews() []string {
	const view = "CREATE OR REPLACE VIEW %s (%s) AS\n%s\nCOMMENT '%s'"
	const anyThread = "{thread:String} = ''"
	between := Scope{Since: SinceParam, Until: UntilParam, Threads: "(" + anyThread + " OR thread_id = {thread:String})", Platform: "(" + anyThread + ")"}
	return []string{
		"CREATE VIEW IF NOT EXISTS " + ownFindings(nil, ""),
		fmt.Sprintf(view, "findings", findingColumns, Scope{}.Findings(), "One row per fault found"),
		fmt.Sprintf(view, "findings_between", findingColumns, between.Findings(),
			"The findings that began from since to until, and earlier critical ones that have not ended. It takes since, until and thread, which may be empty"),
	}
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// Quote returns text as an SQL string.
func Quote(text string) string { return "'" + quoteEscaper.Replace(text) + "'" }
