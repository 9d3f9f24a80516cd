package forensics

import (
	"context"
	"crypto/rand"
	stdsql "database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rallylog/internal/output"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// aftermath is how long after its last activity something may still explain a rally.
const aftermath = 90 * time.Second

// Diagnosis is the state of a thread's last rally.
type Diagnosis struct {
	Story
	// JudgedAt is the moment asked for or, if that is later, the last at which the thread is known to be complete.
	JudgedAt time.Time
	// AsAsked tells which of the two it is.
	AsAsked bool
	// Stage is how far the rally got, and Cause why it has no reply, if it has none.
	Stage, Cause string
	Findings     []Finding
}

// Diagnose judges the thread whose id starts with prefix, by what had happened up to at.
func (in Investigator) Diagnose(ctx context.Context, prefix string, at time.Time) (d Diagnosis, err error) {
	thread, err := in.Resolve(ctx, "thread", prefix)
	if err != nil {
		return d, err
	}
	var lastEntryAt *time.Time
	var completeAt *time.Time
	if err := in.client.Scan(ctx, sql("thread_knowledge"), clickhouse.Params{"thread": thread}, &lastEntryAt, &completeAt); err != nil {
		return d, err
	}
	if d.JudgedAt, d.AsAsked = at, !at.After(*completeAt); !d.AsAsked {
		d.JudgedAt = *completeAt
	}
	if d.Rally, err = in.lastRally(ctx, thread, at, d.JudgedAt, at.Before(*lastEntryAt)); err != nil {
		return d, err
	}
	r := d.Rally
	params := clickhouse.Params{"thread": thread, "rally": r.ID, "since": r.StartedAt, "until": r.EndedAt.Add(aftermath), "at": at}
	var around []Event
	err = together(ctx,
		func(ctx context.Context) error { return in.tell(ctx, &d.Story, r.Thread, r.ID) },
		in.fetch(&around, "surroundings", params),
		func(ctx context.Context) (err error) { d.Cause, err = in.cause(ctx, r); return err },
		func(ctx context.Context) (err error) { d.Findings, err = in.findingsAround(ctx, params); return err })
	if err != nil {
		return d, err
	}
	around = slices.DeleteFunc(around, func(e Event) bool {
		return slices.ContainsFunc(d.Events, func(own Event) bool { return own.ID == e.ID })
	})
	d.Events = slices.DeleteFunc(append(d.Events, around...), func(e Event) bool { return e.Time.After(at) })
	slices.SortStableFunc(d.Events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	d.Stage = stage(d.Story)
	d.alignFindings()
	return d, nil
}

const mostFindings = 20

// findingsAround asks apart for the thread's findings, of any time, and the platform's, of the rally's time. Those on a rally come first.
func (in Investigator) findingsAround(ctx context.Context, params clickhouse.Params) ([]Finding, error) {
	ofThread := queries.Scope{Threads: "thread_id = {thread:String}", Platform: "false"}
	ofPlatform := queries.Scope{Threads: "thread_id = ''", Rallies: "false", Since: queries.SinceParam, Until: "addMilliseconds(" + queries.UntilParam + ", 1)", Lasting: true}
	var own, others []Finding
	err := together(ctx,
		func(ctx context.Context) (err error) {
			own, err = in.findings(ctx, "rally_findings", ofThread, params)
			return err
		},
		func(ctx context.Context) (err error) {
			others, err = in.findings(ctx, "rally_findings", ofPlatform, params)
			return err
		})
	if at := slices.IndexFunc(own, func(f Finding) bool { return !f.OnRally }); at >= 0 {
		own, others = own[:at:at], append(others, own[at:]...)
	}
	slices.SortStableFunc(others, func(a, b Finding) int { return a.Time.Compare(b.Time) })
	own = append(own, others...)
	return own[:min(len(own), mostFindings)], err
}

// lastRally works the rally out again, by the rules that derived it, if the thread went on after at.
func (in Investigator) lastRally(ctx context.Context, thread string, at, judgedAt time.Time, wentOn bool) (*Rally, error) {
	session, err := in.client.Session(ctx, "diagnose-"+rand.Text())
	if err != nil {
		return nil, err
	}
	defer session.Close()
	courses := "derived_courses FINAL"
	if wentOn {
		courses = "courses"
		for _, step := range queries.Replay() {
			if err := session.Exec(ctx, step.SQL, clickhouse.Params{"thread": thread, "until": at}); err != nil {
				return nil, fmt.Errorf("replay the thread, which takes temporary tables: %w", err)
			}
		}
	}
	var then Rally
	err = session.Scan(ctx, strings.Replace(sql("last_course"), "$COURSES", courses, 1), clickhouse.Params{"thread": thread, "until": judgedAt},
		&then.ID, &then.StartedAt, &then.EndedAt, &then.Outcome, &then.Replies, &then.ToolCalls, &then.ToolErrors)
	switch {
	case errors.Is(err, stdsql.ErrNoRows) && wentOn:
		return nil, fmt.Errorf("the thread %s had no rally yet at %s", thread, at.Format(output.TimeLayout))
	case errors.Is(err, stdsql.ErrNoRows):
		return nil, fmt.Errorf("the thread %s has no rally in the store: import its stream", thread)
	case err != nil:
		return nil, err
	}
	r, err := in.rally(ctx, thread, then.ID)
	if err != nil {
		return nil, err
	}
	if !r.EndedAt.Equal(then.EndedAt) {
		r.Cost, r.UnpricedReplies = nil, 0 // The total includes what came later.
	}
	r.EndedAt, r.Outcome, r.Replies, r.ToolCalls, r.ToolErrors = then.EndedAt, then.Outcome, then.Replies, then.ToolCalls, then.ToolErrors
	return r, nil
}

func stage(story Story) string {
	switch story.Rally.Outcome {
	case "ok":
		return "answered"
	case "failed":
		return "ended in an error"
	case "no_reply":
		return "ended with no reply"
	case "running", "stalled", "lost_terminal":
	default:
		return "skipped"
	}
	stage := "waiting for a dispatch to start"
	for _, e := range story.Events {
		switch {
		case e.Kind == "pi.assistant" && e.Attrs["stop_reason"] == "toolUse":
			stage = "waiting for the tool " + e.Attrs["tools"]
		case e.Kind == "pi.assistant":
			stage = "replied, and waiting for the signal that ends the dispatch"
		case e.Kind == "pi.chunk":
			stage = "streaming from a run"
		case e.Kind == "signal.dispatch.started" || e.Kind == "pi.tool_result":
			stage = "waiting for the gate or the model"
		}
	}
	return stage
}

// cause asks the saved query why_silent, so that the two always agree.
func (in Investigator) cause(ctx context.Context, r *Rally) (string, error) {
	if r.Replies > 0 || slices.Contains([]string{"running", "stalled", "failed"}, r.Outcome) {
		return "", nil
	}
	var causes []struct {
		Why string `ch:"why"`
	}
	statement := "SELECT why FROM (\n" + queries.BuiltIn("why_silent").SQL + ") WHERE rally_id = {rally:String}"
	err := in.client.Select(ctx, &causes, statement, clickhouse.Params{"rally": r.ID, "thread": r.Thread, "bot": "", "limit": 1000,
		"since": r.StartedAt, "until": r.StartedAt.Add(time.Millisecond)})
	if len(causes) == 0 {
		return "", err
	}
	return causes[0].Why, err
}

// waitingKinds date from the start of a wait that only becomes a fault 90 s later.
var waitingKinds = []string{"run_asleep", "run_unclaimed", "thread_stuck_running"}

// alignFindings has the findings agree with the outcome at the moment judged,
// since the view knows how a silence ended and may keep only a rally's longest.
func (d *Diagnosis) alignFindings() {
	overdue := []string{"stalled", "lost_terminal"}
	d.Findings = slices.DeleteFunc(d.Findings, func(f Finding) bool {
		healed := f.EndedAt != nil && !f.EndedAt.After(d.JudgedAt)
		notDueYet := slices.Contains(waitingKinds, f.Kind) && f.Time.Add(aftermath).After(d.JudgedAt)
		return notDueYet || slices.Contains(overdue, f.Kind) && f.Kind != d.Rally.Outcome && !healed
	})
	for i, f := range d.Findings {
		if d.AsAsked && f.EndedAt != nil && f.EndedAt.After(d.JudgedAt) {
			d.Findings[i].EndedAt = nil
		}
	}
	if !slices.Contains(overdue, d.Rally.Outcome) || slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.Kind == d.Rally.Outcome }) {
		return
	}
	for _, kind := range queries.Kinds() {
		if kind.Name == d.Rally.Outcome {
			d.Findings = slices.Insert(d.Findings, 0, Finding{Time: d.Rally.EndedAt, Kind: kind.Name, Severity: kind.Severity, Summary: "The rally was overdue", Advice: kind.Advice})
		}
	}
}

func adviceOf(findings []Finding) (advice []string) {
	for _, finding := range findings {
		if finding.Advice != "" && !slices.Contains(advice, finding.Advice) {
			advice = append(advice, finding.Advice)
		}
	}
	return advice
}

// Advice is what to do next, the most pressing first.
func (d Diagnosis) Advice() []string {
	advice := adviceOf(d.Findings)
	switch d.Rally.Outcome {
	case "filtered":
		return append(advice, "To get an answer whatever the gate and the ambient cap say, mention the bot. Keep `rallylog run` going, so that every verdict is on record.")
	case "no_targets":
		return append(advice, "Add a bot to the thread.")
	case "running":
		return append(advice, "It was not overdue yet. Ask again with a later capture of the thread.")
	}
	if len(advice) == 0 {
		return []string{"Nothing is wrong with this rally."}
	}
	return advice
}
