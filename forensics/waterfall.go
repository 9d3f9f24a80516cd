package forensics

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Span is a bar of a story's waterfall. The sources tell only when a gate or a
// model answered, so such a span starts at the activity before it.
type Span struct {
	// Role is request, dispatch, gate, turn, model, tool, run, charge or note.
	Role  string `json:"role"`
	Label string `json:"label"`
	// Start and End are milliseconds from the start of the story.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Bad marks a failure, and Open a dispatch that has no ending.
	Bad  bool `json:"bad"`
	Open bool `json:"open"`
	// Event and Charge are indexes into the story's events. Charge is -1 if there is none.
	Event  int              `json:"event"`
	Charge int              `json:"charge"`
	Cost   *decimal.Decimal `json:"cost"`

	isReply bool
}

type waterfall struct {
	Story
	spans []Span
	// activeAt is the time of the last thing that the worker is known to have done.
	activeAt int64
	// open has the indexes of each trace's dispatches that have not ended.
	open map[string][]int
	// turnsFrom has the start of each bot's turns that no line has reported yet.
	turnsFrom []int64
	inTurn    bool
}

// Waterfall returns the story's spans, by their start.
func (s Story) Waterfall() []Span {
	w := &waterfall{Story: s, spans: []Span{}, open: map[string][]int{}}
	for i, e := range s.Events {
		w.add(i, e, s.Offset(e).Milliseconds())
	}
	for _, indexes := range w.open {
		for _, i := range indexes {
			w.spans[i].Open, w.spans[i].End = true, max(w.spans[i].Start, w.activeAt)
		}
	}
	w.placeCharges()
	outer := []string{"turn", "dispatch", "request"}
	slices.SortStableFunc(w.spans, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(slices.Index(outer, b.Role), slices.Index(outer, a.Role)))
	})
	return w.spans
}

func (w *waterfall) add(i int, e Event, at int64) {
	a, span := e.Attrs, Span{Role: "note", Label: e.Text(), Start: at, End: at, Event: i, Charge: -1, Bad: e.Level == "error" || e.Level == "warn"}
	since := func(role, label string) {
		span.Role, span.Label, span.Start, w.activeAt = role, label, min(at, w.activeAt), max(at, w.activeAt)
	}
	switch last := len(w.spans) - 1; {
	case e.Kind == "charge" || e.Kind == "chat":
		return
	case e.Link == candidate:
	case e.isTethers() && a["duration_ms"] != "":
		took, _ := strconv.ParseFloat(a["duration_ms"], 64)
		span.Label = strings.TrimPrefix(span.Label, e.Author+" ")
		if span.Role, span.Start = "tool", at-int64(took); e.Kind == "turn.assistant" {
			span.Role = "model"
		}
	case e.Kind == "invocation":
		wall, _ := strconv.ParseFloat(a["wall_ms"], 64)
		span.Role, span.End = "request", at+int64(wall)
	case e.Kind == "signal.dispatch.started":
		span.Role, span.Label, w.activeAt = "dispatch", words("dispatch", short(e.Trace)), max(at, w.activeAt)
		w.open[e.Trace] = append(w.open[e.Trace], last+1)
	case (e.Kind == "signal.dispatch.completed" || e.Kind == "signal.dispatch.failed") && len(w.open[e.Trace]) > 0:
		open := w.open[e.Trace]
		ended := &w.spans[open[len(open)-1]]
		if ended.End, ended.Bad, w.open[e.Trace] = at, e.Kind == "signal.dispatch.failed", open[:len(open)-1]; !ended.Bad {
			return
		}
	case e.Kind == "dispatch.gate":
		since("gate", words("gate:", strings.ToUpper(a["verdict"]), unless(a["bot"] == "", "to "+a["bot"])))
	case e.Kind == "pi.assistant":
		stop := a["stop_reason"]
		since("model", words(short(e.Author), cmp.Or(map[string]string{"toolUse": "calls " + a["tools"], "error": "fails", "aborted": "is aborted"}[stop], "replies")))
		if span.Bad = stop == "error" || stop == "aborted"; !w.inTurn {
			w.turnsFrom = append(w.turnsFrom, span.Start)
		}
		w.inTurn, span.isReply = stop == "toolUse", stop != "toolUse" && !span.Bad
	case e.Kind == "pi.tool_result":
		since("tool", a["tool"])
		span.Bad = a["is_error"] == "true"
	case e.Kind == "dispatch.turn":
		span.Role, span.Label = "turn", words("turn", unless(a["bot"] == "", "of "+a["bot"]))
		if len(w.turnsFrom) > 0 {
			span.Start, w.turnsFrom = min(at, w.turnsFrom[0]), w.turnsFrom[1:]
		}
	case e.Kind == "pi.chunk" && last >= 0 && w.spans[last].Role == "run":
		w.spans[last].End, w.activeAt = at, at
		return
	case e.Kind == "pi.chunk":
		since("run", "the run streams")
	}
	span.Label = string([]rune(span.Label)[:min(200, len([]rune(span.Label)))])
	w.spans = append(w.spans, span)
}

// placeCharges pairs a seam's charges with its spans, in order, only where they are as many. Other charges get a row of their own.
func (w *waterfall) placeCharges() {
	inLedger := map[string]bool{}
	for _, e := range w.Events {
		inLedger[e.Trace] = inLedger[e.Trace] || e.Source == "ledger"
	}
	bySeam := map[string][]int{}
	for i, e := range w.Events {
		if e.Kind == "charge" && (e.Source == "ledger" || !inLedger[e.Trace]) {
			bySeam[e.Attrs["seam"]] = append(bySeam[e.Attrs["seam"]], i)
		}
	}
	takers := map[string][]func(Span) bool{
		"gate":  {func(s Span) bool { return s.Role == "gate" }},
		"reply": {func(s Span) bool { return s.Role == "model" }, func(s Span) bool { return s.isReply }},
	}
	for _, seam := range slices.Sorted(maps.Keys(bySeam)) {
		charges, places := bySeam[seam], []int(nil)
		for _, takes := range takers[seam] {
			if found := w.indexes(takes); places == nil && len(found) == len(charges) {
				places = found
			}
		}
		for n, i := range charges {
			place := len(w.spans)
			if places != nil {
				place = places[n]
			} else {
				at := w.Offset(w.Events[i]) / time.Millisecond
				w.spans = append(w.spans, Span{Role: "charge", Label: words("charge", unless(seam == "", "for a "+seam)), Start: int64(at), End: int64(at), Event: i})
			}
			w.spans[place].Charge = i
			if cost, err := decimal.NewFromString(w.Events[i].Attrs["cost_usd"]); err == nil {
				w.spans[place].Cost = &cost
			}
		}
	}
}

func (w *waterfall) indexes(keep func(Span) bool) (found []int) {
	for i, span := range w.spans {
		if keep(span) {
			found = append(found, i)
		}
	}
	return found
}
