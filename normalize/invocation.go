package normalize

import (
	"bytes"
	"slices"
)

const (
	kindInvocation = "invocation"
	kindException  = "exception"
	kindSampling   = "sampling"

	// maxInvocationLines is more than fit in the 256 KB that the runtime keeps.
	maxInvocationLines = 100_000

	// sizeLimitNotice is the line that the runtime logs in place of those past 256 KB.
	sizeLimitNotice = "Log size limit exceeded"
)

// invocation is one run of a worker, in whichever form it came.
type invocation struct {
	start                        int64
	trigger                      string
	method, url, status, outcome []byte
	script, ray, wall, cpu       []byte
	// summary describes a trigger other than a request.
	summary   []byte
	truncated bool
	raw       []byte
	flags     Flags
	detail    uint8
}

// addLine appends an event to r.lines, whose first is the invocation's own.
func (r *reader) addLine(e Event) *Event {
	n := len(r.lines)
	r.lines = slices.Grow(r.lines, 1)[:n+1]
	// The event that last had this place leaves its room for attributes.
	e.Source, e.Attrs, e.Ordinal = Wrangler, r.lines[n].Attrs[:0], uint32(n)
	r.lines[n] = e
	return &r.lines[n]
}

// beginInvocation makes the invocation's own event.
func (r *reader) beginInvocation(inv *invocation) {
	e := r.addLine(Event{Kind: kindInvocation, Level: levelInfo, Time: inv.start, Raw: inv.raw})
	path := urlPath(maskPatterns(inv.url))
	e.add("method", inv.method)
	e.add("url", inv.url)
	e.add("path", path)
	e.add("status", inv.status)
	e.add("outcome", inv.outcome)
	e.add("script", inv.script)
	e.add("ray", inv.ray)
	e.add("wall_ms", inv.wall)
	e.add("cpu_ms", inv.cpu)
	e.add("trigger", r.keep(inv.trigger))
	if inv.truncated {
		e.add("truncated", r.keep("true"))
	}
	if _, after, ok := bytes.Cut(path, []byte("/threads/")); ok {
		id, _, _ := bytes.Cut(after, []byte("/"))
		// A last element with no digit is a route, such as /threads/search.
		if len(id) < len(after) || bytes.ContainsAny(id, "0123456789") {
			e.Thread = statedID(id)
		}
	}
	if len(inv.url) > 0 {
		e.Message = r.join(inv.method, " ", inv.url)
	} else {
		e.Message = r.join(r.keep(inv.trigger), " ", inv.summary)
	}
	switch {
	case len(inv.status) == 3 && inv.status[0] == '5':
		e.Level = levelError
	case len(inv.outcome) == 0 || isOneOf(inv.outcome, "ok"):
	case isOneOf(inv.outcome, "canceled", "unknown", "responseStreamDisconnected"):
		e.Level = levelWarn
	default:
		e.Level = levelError
	}
}

// join puts a separator between two texts, if there are two.
func (r *reader) join(first []byte, separator string, second []byte) []byte {
	if len(first) == 0 || len(second) == 0 {
		return firstOf(first, second)
	}
	from := len(r.arena)
	r.arena = append(append(append(r.arena, first...), separator...), second...)
	return since(r.arena, from)
}

func urlPath(url []byte) []byte {
	if _, rest, ok := bytes.Cut(url, []byte("://")); ok {
		host := runOf(rest, func(c byte) bool { return c != '/' && c != '?' })
		if url = rest[host:]; !hasPrefix(url, "/") {
			return []byte("/")
		}
	}
	return url[:runOf(url, func(c byte) bool { return c != '?' && c != '#' })]
}

func (r *reader) addLog(level, message, raw []byte) *Event {
	e := r.addLine(Event{Level: levelOf(level), Message: stripANSI(message), Raw: raw})
	r.describeLine(e)
	return e
}

func (r *reader) addException(name, message, raw []byte) *Event {
	e := r.addLine(Event{Kind: kindException, Level: levelError, Message: stripANSI(r.join(name, ": ", message)), Raw: raw})
	e.add("name", name)
	return e
}

// completeInvocation gives every event in r.lines what it has from being part of the invocation.
func (r *reader) completeInvocation(inv *invocation) {
	var trace, thread soleValue
	for i := range r.lines {
		trace.see(r.lines[i].Trace)
		thread.see(r.lines[i].Thread)
	}
	for i := range r.lines {
		e := &r.lines[i]
		e.Trace, e.Thread = firstOf(e.Trace, trace.get()), firstOf(e.Thread, thread.get())
		e.Invocation, e.InvokedAt = r.lines[0].ID, inv.start
		e.Flags, e.Detail = e.Flags|inv.flags, inv.detail
		if e.Time == 0 {
			e.Time, e.Flags = inv.start, e.Flags|Untimed
		}
	}
	r.hideClients(r.lines)
}

// coverInvocation reports the time that the events in r.lines vouch for, and the time that they lost.
func (r *reader) coverInvocation(inv *invocation) {
	lastLine := inv.start
	for i := range r.lines {
		e := &r.lines[i]
		r.cover(e)
		r.coverage.latest = max(r.coverage.latest, endOf(e))
		if e.Kind != kindException {
			lastLine = max(lastLine, e.Time)
		}
	}
	if inv.truncated {
		wall := inv.wall[:min(runOf(inv.wall, isDigit), 9)]
		end := max(inv.start+digitsValue(wall), lastLine, endOf(&r.lines[len(r.lines)-1]))
		r.emitSpan(Span{Source: Wrangler, Since: lastLine, Until: end, How: "truncated", Gap: true, Anonymous: inv.flags&Anonymous != 0})
	}
}

// soleValue finds whether only one value occurs among several places.
type soleValue struct {
	value   []byte
	several bool
}

func (s *soleValue) see(value []byte) {
	if len(value) > 0 {
		s.several = s.several || s.value != nil && !bytes.Equal(s.value, value)
		s.value = value
	}
}

func (s *soleValue) get() []byte {
	if s.several {
		return nil
	}
	return s.value
}

// samplingNotice gives out a tail's word that it has begun or ceased to drop invocations.
func (r *reader) samplingNotice(e *Event, began bool) {
	state := "overload-stop"
	if began {
		state, e.Level = "overload", levelWarn
	}
	e.add("trigger", r.keep(state))
	e.Invocation, e.InvokedAt = e.ID, e.Time
	r.emitComposed(e)
	r.sampled(e, began)
}
