package forensics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/shopspring/decimal"

	"rallylog/internal/output"
)

// Layout is how a story is laid out for a terminal.
type Layout struct {
	// Width is that of a line. Longer text is cut, unless Full is set.
	Width int
	Full  bool
}

// page collects lines, and makes each safe for a terminal.
type page struct {
	strings.Builder
	Layout
}

const labelWidth = 10

// field prints text beside a label, wrapped to the page.
func (p *page) field(label, text string) {
	wrapped := ansi.Wordwrap(output.Line(text), max(40, p.Width-labelWidth), "")
	fmt.Fprintf(p, "%-*s%s\n", labelWidth, label, strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", labelWidth)))
}

// Print returns the story as text.
func (s Story) Print(layout Layout) string {
	p := &page{Layout: layout}
	s.printHead(p)
	s.printEvents(p)
	return p.String()
}

// Print returns the diagnosis as text.
func (d Diagnosis) Print(layout Layout) string {
	p := &page{Layout: layout}
	p.field("As of", d.JudgedAt.Format(output.TimeLayout)+unless(d.AsAsked, ", the last moment at which the thread is known to be complete"))
	d.printHead(p)
	p.field("Stage", d.Stage)
	if d.Cause != "" {
		p.field("Cause", d.Cause)
	}
	d.printEvents(p)
	p.conclude(d.Findings, d.Advice())
	return p.String()
}

func (p *page) conclude(findings []Finding, advice []string) {
	p.WriteString("\n")
	for _, f := range findings {
		span := "from " + f.Time.Format(time.TimeOnly)
		if f.EndedAt != nil {
			span += " to " + f.EndedAt.Format(time.TimeOnly)
		}
		p.field("Finding", fmt.Sprintf("%s: %s (%s)", f.Kind, f.Summary, span))
	}
	for _, text := range advice {
		p.field("Advice", text)
	}
}

func (s Story) printHead(p *page) {
	if t := s.Trace; t != nil {
		p.field("Trace", t.ID+unless(s.Rally != nil || slices.ContainsFunc(s.Events, Event.isTethers), ", which no collected stream shows"))
		if t.Status != "" {
			p.field("Spend", fmt.Sprintf("%s: ledger %s, PostHog %s", t.Status, dollars(t.Ledger, "nothing"), dollars(t.PostHog, "nothing")))
		}
	}
	r := s.Rally
	if r == nil {
		return
	}
	p.field("Thread", words(r.Thread, r.ThreadName, unless(r.HouseName == "", "in "+r.HouseName)))
	p.field("Rally", r.ID+", started "+r.StartedAt.Format(output.TimeLayout))
	p.field("Outcome", fmt.Sprintf("%s, after %s with %s and %s%s", r.Outcome, r.EndedAt.Sub(r.StartedAt), output.Count(r.Replies, "reply"),
		output.Count(r.ToolCalls, "tool call"), unless(r.ToolErrors == 0, fmt.Sprintf(" (%d failed)", r.ToolErrors))))
	p.field("Cost", dollars(r.Cost, "unknown")+unless(r.UnpricedReplies == 0, ", without "+output.Count(r.UnpricedReplies, "unpriced reply")))
	if r.Overlapped {
		p.field("Note", "Another rally ran on this thread at the same time, so replies are placed by best effort.")
	}
	for _, child := range s.Children {
		p.field("Child", words(child.ID, child.Name, "("+cmp.Or(child.Outcome, "not collected")+")"))
	}
}

var linkNotes = map[string]string{"time": "(linked by time)", "thread": "(linked by thread)", candidate: "(candidate)", "none": "(not linked)"}

func (s Story) printEvents(p *page) {
	p.WriteString("\n")
	for i := 0; i < len(s.Events); i++ {
		e := s.Events[i]
		text := e.Text()
		if e.Kind == "pi.chunk" {
			var joined strings.Builder
			first := i
			for ; i < len(s.Events) && s.Events[i].Kind == e.Kind; i++ {
				joined.WriteString(s.Events[i].Message)
			}
			text = output.Count(i-first, "chunk") + ": " + joined.String()
			i--
		}
		start := fmt.Sprintf("%+9.3f  %-9s  ", s.Offset(e).Seconds(), output.Line(e.Source))
		note := unless(e.Source == "stream" || s.Rally == nil, linkNotes[e.Link])
		fmt.Fprintln(p, p.line(start, text, note))
	}
}

// line fits text, made safe, between start and note.
func (l Layout) line(start, text, note string) string {
	if l.Full {
		text = strings.ReplaceAll(output.Lines(text), "\n", "\n"+strings.Repeat(" ", len(start)))
	} else {
		text = ansi.Truncate(output.Line(text), max(40, l.Width-len(start)-len(note)-1), "…")
	}
	return start + words(text, note)
}

// Print returns the event on its own, with its time and the start of its rally's id.
func (e Event) Print(layout Layout) string {
	return layout.line(fmt.Sprintf("%s  %-9s  %-8s  ", e.Time.Format(output.TimeLayout), output.Line(e.Source), output.Line(short(e.Rally))), e.Text(), "")
}

// Offset is the time from the start of the story to e.
func (s Story) Offset(e Event) time.Duration {
	if s.Rally != nil {
		return e.Time.Sub(s.Rally.StartedAt)
	}
	return e.Time.Sub(s.Events[0].Time)
}

func dollars(amount *decimal.Decimal, otherwise string) string {
	if amount == nil {
		return otherwise
	}
	return "$" + amount.String()
}
