package normalize

import (
	"bytes"
	"sync"
)

// splicer replaces stretches of a text, from left to right. It copies nothing until one differs.
type splicer struct {
	text, out []byte
	copied    int
}

func (s *splicer) replace(from, to int, with string) {
	if string(s.text[from:to]) == with {
		return
	}
	if s.out == nil {
		s.out = make([]byte, 0, len(s.text)+len(with))
	}
	s.out, s.copied = append(append(s.out, s.text[s.copied:from]...), with...), to
}

// replaceValue takes a value of the JSON that s holds.
func (s *splicer) replaceValue(v value, with string) {
	n := &v.doc.nodes[v.index]
	s.replace(int(n.start), int(n.end), with)
}

// rewrite makes a string of a string or number whose content edit changes.
func (s *splicer) rewrite(v value, edit func([]byte) []byte) {
	text := v.text()
	if edited := edit(text); !bytes.Equal(edited, text) {
		s.replaceValue(v, string(appendQuoted(nil, edited)))
	}
}

func (s *splicer) result() []byte {
	if s.out == nil {
		return s.text
	}
	return append(s.out, s.text[s.copied:]...)
}

// maxStringDepth bounds the work on JSON within a string within JSON. What lies deeper is edited as plain text.
const maxStringDepth = 8

var documents = sync.Pool{New: func() any { return new(document) }}

// editJSON edits a text value by value, if it is JSON, so that it stays JSON.
func editJSON(text []byte, depth int, edit func(s *splicer, root value)) (edited []byte, isJSON bool) {
	start := text[runOf(text, isSpace):]
	if len(start) == 0 || start[0] != '{' && start[0] != '[' && start[0] != '"' || depth > maxStringDepth {
		return text, false
	}
	d := documents.Get().(*document)
	defer documents.Put(d)
	root, isJSON := d.parse(text)
	if !isJSON {
		return text, false
	}
	s := splicer{text: text}
	edit(&s, root)
	return s.result(), true
}
