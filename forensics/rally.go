package forensics

import (
	"context"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"rallylog/sinks/clickhouse"
)

// Rally is a row of the rallies view.
type Rally struct {
	ID              string           `ch:"rally_id" json:"rally_id"`
	Thread          string           `ch:"thread_id" json:"thread_id"`
	ThreadName      string           `ch:"thread_name" json:"thread_name"`
	HouseName       string           `ch:"house_name" json:"house_name"`
	StartedAt       time.Time        `ch:"started_at" json:"started_at"`
	EndedAt         time.Time        `ch:"ended_at" json:"ended_at"`
	Outcome         string           `ch:"outcome" json:"outcome"`
	Replies         uint32           `ch:"replies" json:"replies"`
	ToolCalls       uint32           `ch:"tool_calls" json:"tool_calls"`
	ToolErrors      uint32           `ch:"tool_errors" json:"tool_errors"`
	Cost            *decimal.Decimal `ch:"cost_usd" json:"cost_usd"`
	UnpricedReplies uint32           `ch:"unpriced_replies" json:"unpriced_replies"`
	Overlapped      bool             `ch:"overlapped" json:"overlapped"`
	Traces          []string         `ch:"trace_ids" json:"trace_ids"`
}

// Trace is where a trace belongs, and its row of the spend view if it has one.
type Trace struct {
	ID      string           `json:"trace_id"`
	Thread  string           `json:"thread_id"`
	Rally   string           `json:"rally_id"`
	Status  string           `json:"status"`
	Ledger  *decimal.Decimal `json:"ledger_usd"`
	PostHog *decimal.Decimal `json:"posthog_usd"`
}

// Child is a thread that a rally started.
type Child struct {
	ID   string `ch:"id" json:"id"`
	Name string `ch:"name" json:"name"`
	// Outcome is that of its last rally, or empty if its stream was not collected.
	Outcome string `ch:"last_outcome" json:"last_outcome"`
}

// Story is what happened in a rally or a trace.
type Story struct {
	// Rally is nil for a trace that no stream shows, and Trace for a whole rally.
	Rally    *Rally
	Trace    *Trace
	Events   []Event
	Children []Child
}

// Rally tells the rally whose id starts with prefix. Thread may be empty.
func (in Investigator) Rally(ctx context.Context, prefix, thread string) (story Story, err error) {
	id, err := in.Resolve(ctx, "rally", prefix)
	if err != nil {
		return story, err
	}
	if thread, err = in.Complete(ctx, "thread", thread); err != nil {
		return story, err
	}
	err = in.tell(ctx, &story, thread, id)
	return story, err
}

func (in Investigator) rally(ctx context.Context, thread, id string) (*Rally, error) {
	var found []Rally
	switch err := in.client.Select(ctx, &found, sql("rally"), clickhouse.Params{"rally": id, "thread": thread}); {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("the thread %s has no rally %s", thread, id)
	case len(found) > 1:
		return nil, fmt.Errorf("several threads have a rally %s, such as %s and %s: choose with --thread", id, found[0].Thread, found[1].Thread)
	}
	return &found[0], nil
}

// tell fills in a rally's events and children, and the rally itself if the story lacks it.
func (in Investigator) tell(ctx context.Context, story *Story, thread, id string) error {
	var own, candidates []Event
	err := together(ctx, in.fetch(&own, "rally_events", clickhouse.Params{"rally": id, "thread": thread}), func(ctx context.Context) (err error) {
		if story.Rally == nil {
			if story.Rally, err = in.rally(ctx, thread, id); err != nil {
				return err
			}
		}
		candidates, err = in.candidates(ctx, story.Rally)
		return err
	})
	if err != nil {
		return err
	}
	story.Events = merged(own, candidates)
	return in.findChildren(ctx, story, story.Rally.Traces)
}

// candidates first asks whether there are any, since few rallies have one and their events are slow to plan.
func (in Investigator) candidates(ctx context.Context, r *Rally) ([]Event, error) {
	var lines []string
	var first, last time.Time
	if err := in.client.Scan(ctx, sql("candidate_lines"), clickhouse.Params{"since": r.StartedAt}, &lines, &first, &last); err != nil || len(lines) == 0 {
		return nil, err
	}
	return in.events(ctx, "rally_candidates", clickhouse.Params{"lines": lines, "first": first, "last": last})
}

func (in Investigator) findChildren(ctx context.Context, story *Story, traces []string) error {
	named := []string{}
	for _, event := range story.Events {
		if child := event.Attrs["child_thread_id"]; child != "" {
			named = append(named, child)
		}
	}
	r := story.Rally
	var certain, possible []string
	err := in.client.Scan(ctx, sql("child_threads"), clickhouse.Params{"thread": r.Thread, "named": named, "traces": append([]string{}, traces...)}, &certain, &possible)
	if err != nil || len(possible) == 0 {
		return err
	}
	return in.client.Select(ctx, &story.Children, sql("child_courses"),
		clickhouse.Params{"certain": append([]string{}, certain...), "possible": possible, "since": r.StartedAt, "until": r.EndedAt})
}

// Trace tells the trace whose id starts with prefix.
func (in Investigator) Trace(ctx context.Context, prefix string) (story Story, err error) {
	t := new(Trace)
	if t.ID, err = in.Resolve(ctx, "trace", prefix); err != nil {
		return story, err
	}
	var own, traceless []Event
	params := clickhouse.Params{"trace": t.ID}
	err = together(ctx, in.fetch(&own, "trace_events", params), func(ctx context.Context) error {
		if err := in.client.Scan(ctx, sql("trace"), params, &t.Thread, &t.Rally, &t.Status, &t.Ledger, &t.PostHog); err != nil || t.Rally == "" {
			return err
		}
		return together(ctx,
			in.fetch(&traceless, "traceless_events", clickhouse.Params{"rally": t.Rally, "thread": t.Thread}),
			func(ctx context.Context) (err error) { story.Rally, err = in.rally(ctx, t.Thread, t.Rally); return err })
	})
	story.Trace, story.Events = t, merged(own, traceless)
	if err != nil || story.Rally == nil {
		return story, err
	}
	return story, in.findChildren(ctx, &story, []string{t.ID})
}
