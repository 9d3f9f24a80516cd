package normalize

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

const (
	levelDebug = "debug"
	levelInfo  = "info"
	levelWarn  = "warn"
	levelError = "error"

	maxAttrs     = 64
	maxAttrBytes = 2048
)

// startRecord frees the memory lent to the events of the last record.
func (r *reader) startRecord() {
	r.arena, r.lines = r.arena[:0], r.lines[:0]
}

// newEvent starts the only event of a record.
func (r *reader) newEvent(source Source, kind string, raw []byte) *Event {
	e := &r.event[0]
	*e = Event{Source: source, Kind: kind, Level: levelInfo, Raw: raw, Attrs: e.Attrs[:0]}
	return e
}

// attr returns the first of these attributes that the event has.
func (e *Event) attr(keys ...string) []byte {
	for _, key := range keys {
		for i := range e.Attrs {
			if e.Attrs[i].Key == key {
				return e.Attrs[i].Value
			}
		}
	}
	return nil
}

// add appends an attribute whose key is known to be new. An empty value is absent.
func (e *Event) add(key string, value []byte) {
	if len(value) > 0 {
		e.Attrs = append(e.Attrs, Attr{key, value})
	}
}

// set adds, replaces or, given no value, removes an attribute.
func (e *Event) set(key string, value []byte) {
	for i := range e.Attrs {
		if e.Attrs[i].Key == key {
			e.Attrs = append(e.Attrs[:i], e.Attrs[i+1:]...)
			break
		}
	}
	e.add(key, value)
}

// addFound adds an attribute that the record itself named. The first of a name is kept.
func (r *reader) addFound(e *Event, name, value []byte) {
	if key := r.keys.get(name, attrKey); key != "" && len(e.Attrs) < maxAttrs && e.attr(key) == nil {
		e.add(key, value)
	}
}

// keep copies text to where it lasts as long as the record.
func (r *reader) keep(text string) []byte {
	from := len(r.arena)
	r.arena = append(r.arena, text...)
	return since(r.arena, from)
}

func (r *reader) keepNumber(n int64) []byte {
	from := len(r.arena)
	r.arena = strconv.AppendInt(r.arena, n, 10)
	return since(r.arena, from)
}

// emit gives out an event whose every field is a part of its Raw, so that a
// clean Raw vouches for them all.
func (r *reader) emit(e *Event) {
	if !utf8.Valid(e.Raw) || hasSecret(e.Raw) {
		e.clean()
	}
	r.deliver(e)
	r.count(e)
}

// emitComposed gives out an event whose text was joined or stripped, which may
// have brought the parts of a secret together.
func (r *reader) emitComposed(e *Event) {
	e.clean()
	r.deliver(e)
	r.count(e)
}

func (r *reader) deliver(e *Event) {
	r.barren = barren{}
	for i := range e.Attrs {
		e.Attrs[i].Value = shorten(e.Attrs[i].Value, maxAttrBytes)
	}
	if r.err == nil {
		r.err = r.out.Event(e)
	}
}

func (r *reader) count(e *Event) {
	if r.err != nil {
		return
	}
	t := &r.tally
	if t.Since == 0 || e.Time < t.Since {
		t.Since = e.Time
	}
	t.Until = max(t.Until, e.Time)
	t.Events[e.Source]++
}

func (e *Event) editText(edit func([]byte) []byte) {
	for _, field := range [...]*[]byte{&e.Raw, &e.Message, &e.Trace, &e.Thread, &e.Agent, &e.EntryID} {
		if len(*field) > 0 {
			*field = edit(*field)
		}
	}
	for i := range e.Attrs {
		e.Attrs[i].Value = edit(e.Attrs[i].Value)
	}
}

func (e *Event) clean() {
	e.editText(clean)
	for i := range e.Attrs {
		if attr := &e.Attrs[i]; isPasswordKey(attr.Key) {
			attr.Value = []byte(masked)
		}
	}
}

// isPasswordKey covers the attribute made from password=..., whose value alone looks harmless.
func isPasswordKey(key string) bool {
	const word = "password"
	return len(key) >= len(word) && key[len(key)-len(word):] == word
}

// clean makes text fit to store: valid UTF-8, with no secrets.
func clean(text []byte) []byte { return Mask(validText(text)) }

// cleanForID leaves out the user's patterns, since a change to them must not make a record a new one.
func cleanForID(text []byte) []byte { return maskKnown(validText(text)) }

func validText(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
}

// shorten cuts text between characters.
func shorten(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// levelOf reduces the level names of consoles and loggers to four.
func levelOf(name []byte) string {
	switch {
	case isOneOf(name, "log", "info"):
		return levelInfo
	case isOneOf(name, "error", "err", "fatal", "panic", "critical"):
		return levelError
	case isOneOf(name, "warn", "warning"):
		return levelWarn
	case isOneOf(name, "debug", "trace"):
		return levelDebug
	}
	return levelInfo
}
