package normalize

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// value is a part of a document. The zero value is an absent one, on which
// every method works. Bytes that it returns last until the document is reset.
type value struct {
	doc   *document
	index uint32
}

func (d *document) root() value { return value{d, 0} }

func (v value) kind() jsonKind {
	if v.doc == nil {
		return jsonAbsent
	}
	return v.doc.nodes[v.index].kind
}

// exists is true of null too, as it shows that a column was exported.
func (v value) exists() bool { return v.doc != nil }

func (v value) isTrue() bool { return string(v.text()) == "true" }

// get returns the member that has exactly this key.
func (v value) get(key string) value {
	if v.kind() != jsonObject {
		return value{}
	}
	nodes, text := v.doc.nodes, v.doc.text
	for i, end := v.index+1, nodes[v.index].next; i < end; i = nodes[i+1].next {
		n := &nodes[i]
		if int(n.end-n.start) == len(key)+2 && string(text[n.start+1:n.end-1]) == key {
			return value{v.doc, i + 1}
		}
	}
	return value{}
}

func (v value) has(key string) bool { return v.get(key).exists() }

func (v value) members() iter.Seq2[[]byte, value] {
	return func(yield func([]byte, value) bool) {
		if v.kind() != jsonObject {
			return
		}
		nodes := v.doc.nodes
		for i := v.index + 1; i < nodes[v.index].next; i = nodes[i+1].next {
			if !yield(value{v.doc, i}.text(), value{v.doc, i + 1}) {
				return
			}
		}
	}
}

func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		if v.kind() != jsonArray {
			return
		}
		nodes := v.doc.nodes
		for i := v.index + 1; i < nodes[v.index].next; i = nodes[i].next {
			if !yield(value{v.doc, i}) {
				return
			}
		}
	}
}

func (v value) firstItem() value {
	for item := range v.items() {
		return item
	}
	return value{}
}

func (v value) length() (n int) {
	for range v.items() {
		n++
	}
	return n
}

// text is a string's content, or a number or boolean as written. Anything else has none.
func (v value) text() []byte {
	if v.doc == nil {
		return nil
	}
	d := v.doc
	switch n := &d.nodes[v.index]; {
	case n.kind == jsonString && !n.escaped:
		return d.text[n.start+1 : n.end-1 : n.end-1]
	case n.kind == jsonString:
		from := len(d.arena)
		d.arena = appendUnescaped(d.arena, d.text[n.start+1:n.end-1])
		return since(d.arena, from)
	case n.kind == jsonNumber || n.kind == jsonBool:
		return d.text[n.start:n.end:n.end]
	}
	return nil
}

// display is text, or the JSON of a list or object.
func (v value) display() []byte {
	if v.kind() >= jsonArray {
		return v.json()
	}
	return v.text()
}

// json is the value as written, less any indentation.
func (v value) json() []byte {
	if v.doc == nil {
		return nil
	}
	d := v.doc
	if n := &d.nodes[v.index]; !d.indented || n.kind < jsonArray {
		return d.text[n.start:n.end:n.end]
	}
	from := len(d.arena)
	d.arena = v.appendCompact(d.arena)
	return since(d.arena, from)
}

func (v value) appendCompact(dst []byte) []byte {
	nodes, text := v.doc.nodes, v.doc.text
	n := &nodes[v.index]
	if n.kind < jsonArray {
		return append(dst, text[n.start:n.end]...)
	}
	dst = append(dst, text[n.start])
	for i := v.index + 1; i < n.next; i = nodes[i].next {
		if i > v.index+1 {
			dst = append(dst, ',')
		}
		if n.kind == jsonObject {
			dst = append(append(dst, text[nodes[i].start:nodes[i].end]...), ':')
			i++
		}
		dst = value{v.doc, i}.appendCompact(dst)
	}
	return append(dst, text[n.end-1])
}

// paths are alternative routes to a value, each a list of keys.
type paths [][]string

func splitPaths(dotted []string) paths {
	split := make(paths, len(dotted))
	for i, path := range dotted {
		split[i] = strings.Split(path, ".")
	}
	return split
}

// find returns the first value that is there and not null.
func (p paths) find(root value) value {
	for _, path := range p {
		v := root
		for _, key := range path {
			v = v.get(key)
		}
		if v.kind() > jsonNull {
			return v
		}
	}
	return value{}
}

// since returns what was appended to an arena after from. Growing the arena
// later leaves those bytes intact.
func since(arena []byte, from int) []byte { return arena[from:len(arena):len(arena)] }

// appendUnescaped decodes the inside of a JSON or JavaScript string.
func appendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 || i == len(text)-1 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:i]...), text[i:]
		if r, ok := unicodeEscape(text); ok {
			text = text[6:]
			if low, ok := unicodeEscape(text); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
				r, text = utf16.DecodeRune(r, low), text[6:]
			}
			dst = utf8.AppendRune(dst, r)
			continue
		}
		switch c := text[1]; c {
		case '"', '\\', '/', '\'', '`':
			dst = append(dst, c)
		case 'n', 'r', 't', 'b', 'f':
			dst = append(dst, "\n\r\t\b\f"[strings.IndexByte("nrtbf", c)])
		default:
			dst = append(dst, '\\', c)
		}
		text = text[2:]
	}
}

func unicodeEscape(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(code), err == nil
}

func appendQuoted(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	plain := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, plain = append(dst, text[plain:i]...), i+1
		if c < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, '\\', c)
		}
	}
	return append(append(dst, text[plain:]...), '"')
}
