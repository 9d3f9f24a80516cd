package normalize

import (
	"bytes"
	"slices"
	"strings"
)

// maxAddresses is how many a record may name. With more, every address in it is masked.
const maxAddresses = 16

// clients hides the IP addresses and the location of the clients in one record.
type clients struct {
	// addresses stood under a key such as x-forwarded-for. They are masked wherever else the record has them.
	addresses [][]byte
	// fields counts the keys found.
	fields int
	value  document
	// fragment is set for text that may have lost the keys around it.
	fragment bool
}

// hideClients takes the events of one record, once they have their IDs.
func (r *reader) hideClients(events []Event) {
	if inForce.Load().keepClients {
		return
	}
	c := &r.clients
	c.addresses = c.addresses[:0]
	for i := range events {
		c.hideLocation(&events[i])
	}
	if len(c.addresses) == 0 {
		return
	}
	for i := range events {
		events[i].editText(c.withoutAddresses)
	}
}

func (c *clients) hideLocation(e *Event) {
	before, message := c.fields, e.Message
	if e.Kind != kindInvocation {
		message = c.withoutLocation(message, 0)
	}
	if c.fields == before && e.Source == Wrangler && e.Kind != kindInvocation && e.Kind != kindException {
		return // A log line has nothing in Raw that its Message lacks.
	}
	raw := c.withoutLocation(e.Raw, 0)
	if !bytes.Equal(message, e.Message) {
		// Colour may have hidden the keys.
		raw = c.withoutLocation(stripANSI(raw), 0)
	} else if e.Kind == kindInvocation || bytes.Equal(raw, e.Raw) {
		e.Raw = raw
		return
	}
	e.Raw, e.Message = raw, message
	described := e.attr("colo") != nil
	for i := range e.Attrs {
		attr := &e.Attrs[i]
		if attr.Value = c.withoutLocation(attr.Value, 0); factOf([]byte(attr.Key)).locates(described) {
			attr.Value = []byte(masked)
		}
	}
}

func (f clientFact) locates(described bool) bool {
	return f == factLocation || f == factPlace && described
}

// withoutLocation also notes the addresses in text.
func (c *clients) withoutLocation(text []byte, depth int) []byte {
	var seen [factPlace + 1]bool
	for _, separator := range []byte(":=") {
		s := splicer{text: text}
		for f, ok := nextClientField(text, 0, separator); ok; f, ok = nextClientField(text, f.value, separator) {
			c.fields++
			if f.fact == factAddress {
				c.addresses = appendAddresses(c.addresses, text[f.value:])
			}
			// The usual case needs no parsing of the whole.
			if f.fact == factLocation && string(f.quote) == `"` && !seen[factLocation] {
				if c.value.scanWhole(text[f.value:]) {
					if c.value.root().kind() != jsonNull {
						s.replace(f.value, f.value+c.value.pos, maskedJSON)
					}
					f.value += c.value.pos
					continue
				}
			}
			seen[f.fact] = true
		}
		text = s.result()
	}
	described := seen[factPlace] && (c.fragment || hasKeyColo(text))
	if !seen[factLocation] && !described {
		return text
	}
	if edited, isJSON := editJSON(text, depth, func(s *splicer, root value) { c.editValue(s, root, depth) }); isJSON {
		return edited
	}
	for _, separator := range []byte(":=") {
		s := splicer{text: text}
		for f, ok := nextClientField(text, 0, separator); ok; f, ok = nextClientField(text, f.value, separator) {
			if f.fact.locates(described) {
				from, to := f.extent(text, separator)
				if f.value = to; from < to {
					s.replace(from, to, masked)
				}
			}
		}
		text = s.result()
	}
	return text
}

func hasKeyColo(text []byte) bool {
	for found := true; found; {
		if _, text, found = bytes.Cut(text, []byte("colo")); len(text) > 0 && !isWord(text[0]) {
			return true
		}
	}
	return false
}

func (c *clients) editValue(s *splicer, v value, depth int) {
	switch v.kind() {
	case jsonString:
		s.rewrite(v, func(text []byte) []byte { return c.withoutLocation(text, depth+1) })
	case jsonArray:
		for item := range v.items() {
			c.editValue(s, item, depth)
		}
	case jsonObject:
		described := c.fragment || v.has("colo")
		for key, member := range v.members() {
			if member.kind() > jsonNull && factOfPath(key).locates(described) {
				s.replaceValue(member, maskedJSON)
			} else {
				c.editValue(s, member, depth)
			}
		}
	}
}

func (c *clients) withoutAddresses(text []byte) []byte {
	if len(c.addresses) == maxAddresses {
		return maskAddresses(text)
	}
	for _, address := range c.addresses {
		if len(text) < len(address) {
			continue
		}
		s := splicer{text: text}
		for to := 0; ; {
			n := bytes.Index(text[to:], address)
			if n < 0 {
				break
			}
			from := to + n
			to = from + len(address)
			// Not the part of a longer address, or of an escape.
			inEscape := bytes.Contains(text[max(0, from-5):from], []byte(`\u`)) || from > 0 && text[from-1] == '\\'
			inNumber := from > 0 && isDigit(text[from-1]) && !isEscaped(text[:from]) || to < len(text) && isDigit(text[to])
			if !inEscape && !inNumber {
				s.replace(from, to, masked)
			}
		}
		text = s.result()
	}
	return text
}

// isEscaped reports whether text ends in a JSON or percent escape.
func isEscaped(text []byte) bool {
	n := len(text)
	return n >= 3 && text[n-3] == '%' || n >= 6 && hasPrefix(text[n-6:], `\u`)
}

// withoutAddresses is for a message that may quote a record.
func withoutAddresses(text []byte) []byte {
	if inForce.Load().keepClients {
		return text
	}
	return maskAddresses(text)
}

// withoutClients makes a reject's text fit to keep. Its keys may be lost, so every address goes.
func (r *reader) withoutClients(raw []byte) []byte {
	if inForce.Load().keepClients {
		return raw
	}
	// A bare cell does not show which column it was.
	if !hasPrefix(raw, "{") && slices.ContainsFunc(slices.Concat(r.table.columns, r.list.columns), func(key string) bool { return factOfPath([]byte(strings.Trim(key, `":`))) == factLocation }) {
		return nil
	}
	c := clients{fragment: r.source == Wrangler || r.source == ""}
	return maskAddresses(c.withoutLocation(raw, 0))
}
