package web

import (
	"fmt"
	"net/http"
	"time"

	"rallylog/forensics"
	"rallylog/internal/desk"
	"rallylog/internal/moment"
)

const (
	searchHits   = 200
	excerptWidth = 240
	// messageLength keeps a page light. The record has the rest.
	messageLength = 4000
)

// event is what a page shows of one.
type event struct {
	Time   time.Time `json:"ts"`
	ID     string    `json:"event_id"`
	Source string    `json:"source"`
	Kind   string    `json:"kind"`
	Level  string    `json:"level"`
	Link   string    `json:"link"`
	Thread string    `json:"thread_id"`
	Rally  string    `json:"rally_id"`
	Trace  string    `json:"trace_id"`
	// Voice and Author are set for what is part of the conversation.
	Voice  string `json:"voice,omitempty"`
	Author string `json:"author,omitempty"`
	Text   string `json:"text"`
}

func eventOf(e forensics.Event, text string) event {
	return event{Time: e.Time, ID: e.ID, Source: e.Source, Kind: e.Kind, Level: e.Level, Link: e.Link, Thread: e.Thread, Rally: e.Rally, Trace: e.Trace, Text: text}
}

func told(story forensics.Story, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	events := make([]event, len(story.Events))
	for i, e := range story.Events {
		voice, author, text := e.Speech()
		if cut := fmt.Sprintf("%.*s", messageLength, text); len(cut) < len(text) {
			text = cut + "…"
		}
		events[i] = eventOf(e, text)
		events[i].Voice, events[i].Author = voice, author
	}
	return map[string]any{"rally": story.Rally, "trace": story.Trace, "children": story.Children, "events": events, "spans": story.Waterfall()}, nil
}

func rally(d *desk.Desk, r *http.Request) (any, error) {
	return told(d.Rally(r.Context(), r.PathValue("id"), r.FormValue("thread")))
}

func trace(d *desk.Desk, r *http.Request) (any, error) {
	return told(d.Trace(r.Context(), r.PathValue("id")))
}

func thread(d *desk.Desk, r *http.Request) (any, error) {
	diagnosis, err := d.Diagnose(r.Context(), r.PathValue("id"), moment.Latest)
	if err != nil {
		return nil, err
	}
	return map[string]any{"rally": diagnosis.Rally, "judged_at": diagnosis.JudgedAt, "stage": diagnosis.Stage, "cause": diagnosis.Cause, "advice": diagnosis.Advice()}, nil
}

func findingsOn(d *desk.Desk, r *http.Request) (any, error) {
	return d.FindingsOn(r.Context(), r.FormValue("thread"), r.FormValue("rally"), r.FormValue("trace"))
}

func record(d *desk.Desk, r *http.Request) (any, error) {
	at, err := time.Parse(time.RFC3339, r.FormValue("ts"))
	if err != nil {
		return nil, err
	}
	raw, err := d.Record(r.Context(), r.PathValue("id"), at)
	return map[string]string{"raw": raw}, err
}

func search(d *desk.Desk, r *http.Request) (_ any, err error) {
	s := forensics.Search{Text: r.FormValue("q"), Source: r.FormValue("source"), Thread: r.FormValue("thread"), Partial: r.FormValue("partial") != "", Limit: searchHits}
	if s.Since, s.Until, err = moment.Range(r.FormValue("since"), r.FormValue("until"), time.Now(), time.UTC); err != nil {
		return nil, err
	}
	found, err := d.Search(r.Context(), s)
	hits := make([]event, len(found))
	for i, e := range found {
		hits[i] = eventOf(e, s.Excerpt(e, excerptWidth))
	}
	return map[string]any{"hits": hits, "truncated": len(hits) == searchHits}, err
}
