package upkeep

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"rallylog/normalize"
)

// described returns stored, in its place and under its id, but saying what read says.
func described(stored, read normalize.Event) normalize.Event {
	stored.Kind, stored.Level, stored.Message, stored.Raw, stored.Attrs = read.Kind, read.Level, read.Message, read.Raw, read.Attrs
	stored.Trace, stored.Thread, stored.Agent = read.Trace, read.Thread, read.Agent
	return stored
}

// rereader reads records one at a time, away from the input that they came in.
type rereader struct {
	mapping *normalize.Mapping
	// alike counts the charges with no id that have come out the same.
	alike map[normalize.ID]int
	// rejected is why the last text did not read in full, or "".
	rejected string
}

// read returns the events in text, which own their memory.
func (r *rereader) read(text []byte, in normalize.Input) (events []normalize.Event) {
	in.Mapping, in.Live, r.rejected = r.mapping, true, ""
	out := sink{
		event:  func(e *normalize.Event) { events = append(events, cloned(*e)) },
		reject: func(reject *normalize.Reject) { r.rejected = reject.Reason },
	}
	_, err := normalize.Read(bytes.NewReader(text), in, out)
	if err != nil {
		r.rejected = err.Error()
	}
	return events
}

// readAnyDate is for a record whose time is known, so that any order of day and month will do.
func (r *rereader) readAnyDate(text []byte, in *normalize.Input) []normalize.Event {
	if events := r.read(text, *in); len(events) > 0 {
		return events
	}
	in.DateOrder = "mdy"
	return r.read(text, *in)
}

func cloned(e normalize.Event) normalize.Event {
	size := len(e.Trace) + len(e.Thread) + len(e.Agent) + len(e.Message) + len(e.Raw) + len(e.EntryID)
	for _, a := range e.Attrs {
		size += len(a.Value)
	}
	memory := make([]byte, 0, size)
	own := func(text *[]byte) {
		memory = append(memory, *text...)
		*text = slices.Clip(memory[len(memory)-len(*text):])
	}
	for _, text := range [...]*[]byte{&e.Trace, &e.Thread, &e.Agent, &e.Message, &e.Raw, &e.EntryID} {
		own(text)
	}
	e.Attrs = slices.Clone(e.Attrs)
	for i := range e.Attrs {
		own(&e.Attrs[i].Value)
	}
	return e
}

// apart gives a charge with no id the one that it would have after those like it, as in one file.
func (r *rereader) apart(e *normalize.Event, in normalize.Input) {
	if e.Flags&normalize.Anonymous == 0 || e.Source == normalize.Wrangler {
		return
	}
	if r.alike[e.ID]++; r.alike[e.ID] > 1 {
		if copies := r.read(bytes.Repeat(slices.Concat(e.Raw, []byte("\n")), r.alike[e.ID]), in); len(copies) > 0 {
			e.ID = copies[len(copies)-1].ID
		}
	}
}

// again returns what a stored event that is part of no invocation comes to now.
func (r *rereader) again(stored *normalize.Event) (fresh normalize.Event, ok bool) {
	if stored.Source == normalize.Sandbox || stored.Source == normalize.Tether {
		return remasked(*stored), true
	}
	in := normalize.Input{Source: stored.Source, Thread: string(stored.Thread), Modified: time.UnixMilli(stored.Time), Zone: time.UTC}
	if stored.Source == normalize.Postgres {
		in.Name = stored.Kind
	}
	read := r.readAnyDate(stored.Raw, &in)
	if len(read) != 1 {
		return fresh, false
	}
	switch stored.Source {
	case normalize.Ledger, normalize.PostHog:
		return r.charge(stored, read[0], in), true
	case normalize.Postgres:
		// Its other columns were read in the zone of its import.
		fresh = remasked(*stored)
		mapped := func(a normalize.Attr) bool {
			return a.Key == "beat_ms" || a.Key == "thread_id" && stored.Kind == "workflow_runs"
		}
		fresh.Thread, fresh.Attrs = read[0].Thread, slices.DeleteFunc(fresh.Attrs, mapped)
		fresh.Attrs = append(fresh.Attrs, slices.DeleteFunc(read[0].Attrs, func(a normalize.Attr) bool { return !mapped(a) })...)
		slices.SortFunc(fresh.Attrs, func(a, b normalize.Attr) int { return strings.Compare(a.Key, b.Key) })
	default:
		if fresh = described(*stored, read[0]); !bytes.Equal(fresh.Thread, stored.Thread) && stored.Source == normalize.Stream {
			fresh.ID = read[0].ID
		}
	}
	return fresh, true
}

// charge gives a row the id that importing it would, so that doing so later adds nothing.
func (r *rereader) charge(stored *normalize.Event, fresh normalize.Event, in normalize.Input) normalize.Event {
	if fresh.Time != stored.Time {
		// A time that states no zone or order of day and month is read as its import did.
		in.Zone = time.FixedZone("", int((fresh.Time-stored.Time)/1000))
		if zoned := r.read(stored.Raw, in); len(zoned) == 1 {
			fresh = zoned[0]
		}
	}
	id := fresh.ID
	if fresh.ID = stored.ID; !same(stored, &fresh) {
		fresh.ID = id
		r.apart(&fresh, in)
	}
	return fresh
}

// remasked is for the events that no mapping bears on.
func remasked(e normalize.Event) normalize.Event {
	e.Message, e.Raw, e.Attrs = normalize.Mask(e.Message), normalize.Mask(e.Raw), slices.Clone(e.Attrs)
	for i := range e.Attrs {
		e.Attrs[i].Value = normalize.Mask(e.Attrs[i].Value)
	}
	return e
}
