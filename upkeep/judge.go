package upkeep

import (
	"bytes"
	"encoding/hex"
	"iter"
	"regexp"
	"slices"
	"strings"

	"rallylog/normalize"
)

// Fate is what the erasures do to a record.
type Fate string

// The fates.
const (
	kept Fate = ""
	// Removed leaves nothing.
	Removed Fate = "removed"
	// Anonymised leaves the time, the kind and the figures.
	Anonymised Fate = "anonymised"
	// Edited is for the record of someone else, in which an erased id is replaced.
	Edited Fate = "edited"
)

// figures are the attributes that outlast an event's text: counts, codes and ids.
var figures = strings.Fields(`
	attempts beat_ms bot cache_read_tokens calls checked child_thread_id completion_tokens cost_usd cpu_ms deleted_at duration_ms emitted
	enqueue_at environment_id estimated_usd event_type frozen_s house_id id input_tokens instance is_error key_source kind max_steps method model
	name outcome output_tokens parent_id parent_key parent_thread_id path pipeline prompt_tokens provider ray reason region root_key rounds row_gone
	sandbox_id script seam session_key skill stages state status stdin_bytes step step_count stop_reason task_name thinking_bytes thread_id
	tool tools trigger truncated updated_us verdict wall_ms`)

// identifying are the figures that say whose an event is.
var identifying = []string{"bot", "house_id", "id", "name", "thread_id"}

// redactedKey is the attribute that says why an event has no text.
const redactedKey = "redacted"

var entriesPath = regexp.MustCompile(`^/api/threads/[^/]+/entries/?$`)

// owned reports whether an event is of an erased thread or house.
func (m *marks) owned(e *normalize.Event) bool {
	return m.has(e.Thread, erasedThread) || m.housed(e) || len(e.Thread) == 0 && m.has(e.Trace, erasedTrace)
}

func (m *marks) housed(e *normalize.Event) bool {
	return m.has(attr(e, "house_id"), erasedHouse) || m.has(e.Trace, housedTrace) || e.Kind == "houses" && m.has(attr(e, "id"), erasedHouse)
}

// authored reports whether an event is by, or about, an erased agent.
func (m *marks) authored(e *normalize.Event) bool {
	return m.has(e.Agent, erasedAgent) || m.has(attr(e, "bot"), erasedAgent|erasedHandle)
}

// mayHaveWritten reports whether an invocation that names no thread could be linked by time to an erased chat.
func (m *marks) mayHaveWritten(e *normalize.Event) bool {
	window := int64(2000)
	if e.Flags&normalize.Coarse != 0 {
		window += 999
	}
	return e.Kind == "invocation" && len(e.Thread)+len(e.Trace) == 0 && m.chatWithin(e.Time-250, e.Time+window) &&
		string(attr(e, "method")) == "POST" && entriesPath.Match(attr(e, "path"))
}

// study marks what else an erased event shows to be erased.
func (m *marks) study(e *normalize.Event) {
	var invocation []byte
	if e.Invocation != (normalize.ID{}) {
		invocation = e.Invocation[:]
	}
	switch {
	case m.owned(e):
		m.learn(erasedTrace, e.Trace, e.Time)
		m.learn(erasedInvocation, invocation, e.Time)
		if m.has(attr(e, "house_id"), erasedHouse) {
			m.learn(housedTrace, e.Trace, e.Time)
		}
		if m.housed(e) {
			m.learn(erasedThread, e.Thread, e.Time)
		}
		if e.Source == normalize.Stream && e.Kind == "chat" {
			m.learnChat(e.Time)
		}
	case m.mayHaveWritten(e):
		m.learn(erasedInvocation, invocation, e.Time)
	case !m.authored(e):
	case e.Source == normalize.Postgres:
		m.learn(erasedHandle, attr(e, "name"), e.Time)
		m.learn(erasedHandle, bytes.ReplaceAll(bytes.ToLower(attr(e, "name")), []byte(" "), []byte("-")), e.Time)
	case e.Source == normalize.Tether && bytes.Equal(e.Agent, e.Trace):
		m.learn(erasedTrace, e.Trace, e.Time)
	default:
		m.learn(quotingInvocation, invocation, e.Time)
	}
}

// judge returns what may be stored of an event that has been studied, or nil. It leaves e as it is.
func (m *marks) judge(e *normalize.Event) (*normalize.Event, Fate) {
	var invocation markKind
	if e.Invocation != (normalize.ID{}) {
		invocation = m.ids[digestOf(e.Invocation[:])]
	}
	owned := m.owned(e) || invocation&erasedInvocation != 0 && len(e.Thread)+len(e.Trace) == 0
	authored, charge := m.authored(e), e.Kind == "charge" && (e.Source == normalize.Ledger || e.Source == normalize.PostHog)
	if owned && !charge || authored && (e.Source == normalize.Postgres || e.Source == normalize.Tether) {
		return nil, Removed
	}
	left := *e
	edited := m.disguise(&left)
	switch {
	case owned:
		left.Thread, left.Agent = nil, nil
		strip(&left, identifying...)
	// A PostHog event may name its person only in its text, beside the prompt.
	case authored, edited && e.Source == normalize.PostHog:
		if authored {
			left.Agent = nil
		}
		strip(&left, "bot")
	// An invocation's record holds the text of all its lines.
	case invocation != 0 && e.Kind == "invocation" && len(e.Raw) > 0:
		left.Raw = nil
		return &left, Edited
	case edited:
		return &left, Edited
	default:
		return e, kept
	}
	return &left, Anonymised
}

// strip leaves an event its figures, except for some.
func strip(e *normalize.Event, except ...string) {
	e.Message, e.Raw = nil, nil
	e.Attrs = append(slices.DeleteFunc(slices.Clone(e.Attrs), func(a normalize.Attr) bool {
		return !slices.Contains(figures, a.Key) || slices.Contains(except, a.Key)
	}), normalize.Attr{Key: redactedKey, Value: []byte("erased")})
}

const anyID = erasedThread | erasedAgent | erasedHouse | erasedTrace

// disguise gives e stand-ins for the erased ids that it has, without writing to its memory.
func (m *marks) disguise(e *normalize.Event) (edited bool) {
	replaced := func(text []byte) []byte {
		var changed []byte
		for at, id := range uuidsIn(text) {
			if m.has(id, anyID) {
				if changed == nil {
					changed, edited = bytes.Clone(text), true
				}
				copy(changed[at:], standIn(id))
			}
		}
		if changed == nil {
			return text
		}
		return changed
	}
	if m.has(e.Trace, erasedTrace) {
		e.Trace, edited = standIn(e.Trace), true
	}
	e.Message, e.Raw, e.Attrs = replaced(e.Message), replaced(e.Raw), slices.Clone(e.Attrs)
	for i := range e.Attrs {
		e.Attrs[i].Value = replaced(e.Attrs[i].Value)
	}
	return edited
}

const (
	uuidShape     = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	standInPrefix = "erased-"
)

// standIn is as long as a UUID, and always the same for an id, so that the two records of one charge still meet.
func standIn(id []byte) []byte {
	d := digestOf(id)
	return hex.AppendEncode([]byte(standInPrefix), d[:])[:len(uuidShape)]
}

// uuidsIn yields the place of each UUID in text, and the UUID in lower case.
func uuidsIn(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		const firstDash = 8
		var id [len(uuidShape)]byte
	search:
		for at := 0; at+len(id) <= len(text); at++ {
			skip := bytes.IndexByte(text[at+firstDash:], '-')
			if at += skip; skip < 0 || at+len(id) > len(text) {
				return
			}
			for i, c := range text[at : at+len(id)] {
				if id[i] = c; 'A' <= c && c <= 'F' {
					id[i] += 'a' - 'A'
				}
				isHex := '0' <= c && c <= '9' || 'a' <= id[i] && id[i] <= 'f'
				if dash := uuidShape[i] == '-'; dash && c != '-' || !dash && !isHex {
					continue search
				}
			}
			if !yield(at, id[:]) {
				return
			}
		}
	}
}

const streamPrefix = "arbe-thread-"

var word = regexp.MustCompile(`[\pL\pN_-]+`)

// namedIn reports whether a reject has an erased id anywhere, since nothing else tells whose it is.
func (m *marks) namedIn(r *normalize.Reject) bool {
	text := slices.Concat([]byte(r.Origin+" "+r.Reason+" "), r.Raw)
	for _, id := range uuidsIn(text) {
		if m.has(id, anyID) {
			return true
		}
	}
	return slices.ContainsFunc(word.FindAll(text, -1), func(id []byte) bool { return m.has(bytes.TrimPrefix(id, []byte(streamPrefix)), anyID) })
}

func (m *marks) coversErased(s normalize.Span) bool { return m.has([]byte(s.Thread), erasedThread) }
