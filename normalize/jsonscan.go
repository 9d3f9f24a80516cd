package normalize

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

const (
	maxJSONDepth  = 512
	maxJSONValues = 4 << 20
)

type jsonKind uint8

const (
	jsonAbsent jsonKind = iota
	jsonNull
	jsonBool
	jsonNumber
	jsonString
	jsonArray
	jsonObject
)

// node locates one value or key in a document's text. Its children follow it,
// and next is the index of the first node that is not among them.
type node struct {
	start, end, next uint32
	kind             jsonKind
	escaped          bool
}

type expectation uint8

const (
	wantValue expectation = iota
	wantValueOrClose
	wantKey
	wantKeyOrClose
	wantColon
	wantCommaOrClose
)

type scanResult uint8

const (
	scanDone scanResult = iota
	// scanShort asks for another call with more of the same text.
	scanShort
	// scanAtList pauses after the bracket that opens a list in the outermost
	// object, since that list may be too long to hold.
	scanAtList
	scanInvalid
	scanTooComplex
)

// document finds the end of one JSON value, checks it and indexes it, in a
// single pass that can stop and resume at any byte. The JSON libraries need the
// end to be known first, which would mean reading every byte twice.
type document struct {
	text  []byte
	nodes []node
	// open holds the nodes of the arrays and objects not yet closed.
	open   []uint32
	pos    int
	expect expectation
	// stringPos and stringEscaped save the progress through an unfinished string.
	stringPos     int
	stringEscaped bool
	indented      bool
	// hasList is set if the outermost object has a list as a member.
	hasList bool
	// arena holds the text that values lend out.
	arena []byte
}

func (d *document) reset() {
	*d = document{nodes: d.nodes[:0], open: d.open[:0], arena: d.arena[:0]}
}

// parse reads text that is known to be whole.
func (d *document) parse(text []byte) (root value, ok bool) {
	if !d.scanWhole(text) || runOf(text[d.pos:], isSpace) != len(text)-d.pos {
		return value{}, false
	}
	return d.root(), true
}

// scanWhole reports whether text starts with a whole value, which then ends at d.pos.
func (d *document) scanWhole(text []byte) bool {
	d.reset()
	result := d.scan(text)
	for result == scanAtList {
		result = d.scan(text)
	}
	return result == scanDone
}

// resumeInObject prepares to scan what follows a member of an object.
func (d *document) resumeInObject() {
	d.reset()
	d.nodes = append(d.nodes, node{kind: jsonObject})
	d.open = append(d.open, 0)
	d.expect = wantCommaOrClose
}

// paused returns, after scanAtList, the members so far and the list's key.
func (d *document) paused() (members value, key []byte) {
	keyNode := uint32(len(d.nodes) - 2)
	d.nodes[0].next = keyNode
	return d.root(), value{d, keyNode}.text()
}

// scan goes on from where the last call stopped.
func (d *document) scan(text []byte) scanResult {
	d.text = text
	i, expect := d.pos, d.expect
	result := scanShort
scanning:
	for i < len(text) {
		c, index := text[i], uint32(len(d.nodes))
		switch c {
		case '\n':
			d.indented = true
			i++
			for i < len(text) && text[i] == ' ' {
				i++
			}
			continue
		case ' ', '\t', '\r':
			i++
			continue
		case ':':
			if expect != wantColon {
				return scanInvalid
			}
			i, expect = i+1, wantValue
			continue
		case ',':
			if expect != wantCommaOrClose {
				return scanInvalid
			}
			if index > maxJSONValues {
				return scanTooComplex
			}
			i, expect = i+1, wantValue
			if d.nodes[d.open[len(d.open)-1]].kind == jsonObject {
				expect = wantKey
			}
			continue
		case '"':
			if expect > wantKeyOrClose {
				return scanInvalid
			}
			end, escaped, state := stringEnd(text, max(i+1, d.stringPos), d.stringEscaped)
			if state != scanDone {
				d.stringPos, d.stringEscaped, result = end, escaped, state
				break scanning
			}
			d.stringEscaped = false
			d.nodes = append(d.nodes, node{uint32(i), uint32(end), index + 1, jsonString, escaped})
			i = end
			if expect >= wantKey {
				if expect = wantColon; i < len(text) && text[i] == ':' {
					i, expect = i+1, wantValue
				}
				continue
			}
		case '{', '[':
			if expect > wantValueOrClose {
				return scanInvalid
			}
			if len(d.open) == maxJSONDepth {
				return scanTooComplex
			}
			kind := jsonObject
			if expect = wantKeyOrClose; c == '[' {
				kind, expect = jsonArray, wantValueOrClose
			}
			d.nodes = append(d.nodes, node{start: uint32(i), kind: kind})
			d.open = append(d.open, index)
			i++
			if c == '[' && len(d.open) == 2 && d.nodes[0].kind == jsonObject {
				d.hasList, result = true, scanAtList
				break scanning
			}
			continue
		case '}', ']':
			if expect != wantCommaOrClose && expect != wantKeyOrClose && expect != wantValueOrClose {
				return scanInvalid
			}
			closed := &d.nodes[d.open[len(d.open)-1]]
			if (closed.kind == jsonObject) != (c == '}') {
				return scanInvalid
			}
			i++
			closed.end, closed.next = uint32(i), index
			d.open = d.open[:len(d.open)-1]
		default:
			if expect > wantValueOrClose {
				return scanInvalid
			}
			size, kind, state := scalarSize(text[i:])
			if state != scanDone {
				result = state
				break scanning
			}
			d.nodes = append(d.nodes, node{uint32(i), uint32(i + size), index + 1, kind, false})
			i += size
		}
		expect = wantCommaOrClose
		if len(d.open) == 0 {
			result = scanDone
			break
		}
	}
	d.pos, d.expect = i, expect
	return result
}

// stringEnd returns the offset after the closing quote or, if the text is
// short, the offset to resume from.
func stringEnd(text []byte, i int, escaped bool) (int, bool, scanResult) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for {
		// Eight bytes at a time, up to a quote, a backslash or a control character.
		for i+8 <= len(text) {
			word := binary.LittleEndian.Uint64(text[i:])
			special := (((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*0x5c) - ones)) &^ word & highs
			if special != 0 {
				i += bits.TrailingZeros64(special) / 8
				break
			}
			i += 8
		}
		if i >= len(text) {
			return i, escaped, scanShort
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1, escaped, scanDone
		case c < ' ':
			return i, escaped, scanInvalid
		case c == '\\':
			size, state := escapeSize(text[i:])
			if state != scanDone {
				return i, escaped, state
			}
			i, escaped = i+size, true
		default:
			i++
		}
	}
}

func escapeSize(text []byte) (int, scanResult) {
	switch {
	case len(text) < 2:
		return 0, scanShort
	case text[1] == '"' || strings.IndexByte(`n\/rtbf`, text[1]) >= 0:
		return 2, scanDone
	case text[1] != 'u':
		return 0, scanInvalid
	}
	digits := text[2:min(len(text), 6)]
	switch {
	case runOf(digits, isHex) < len(digits):
		return 0, scanInvalid
	case len(digits) < 4:
		return 0, scanShort
	}
	return 6, scanDone
}

func scalarSize(text []byte) (int, jsonKind, scanResult) {
	var word string
	var kind jsonKind
	switch text[0] {
	case 't':
		word, kind = "true", jsonBool
	case 'f':
		word, kind = "false", jsonBool
	case 'n':
		word, kind = "null", jsonNull
	default:
		size, state := numberSize(text)
		return size, jsonNumber, state
	}
	n := min(len(text), len(word))
	switch {
	case string(text[:n]) != word[:n]:
		return 0, kind, scanInvalid
	case n < len(word):
		return 0, kind, scanShort
	}
	return n, kind, scanDone
}

func numberSize(text []byte) (int, scanResult) {
	// No number is this long, and an unfinished one is scanned again from its start.
	const longest = 1024
	i := 0
	digits := func() bool {
		from := i
		for i < len(text) && isDigit(text[i]) {
			i++
		}
		return i > from
	}
	if text[0] == '-' {
		i++
	}
	whole := i
	valid := digits() && (text[whole] != '0' || i == whole+1)
	if valid && i < len(text) && text[i] == '.' {
		i++
		valid = digits()
	}
	if valid && i < len(text) && text[i]|0x20 == 'e' {
		if i++; i < len(text) && (text[i] == '+' || text[i] == '-') {
			i++
		}
		valid = digits()
	}
	switch {
	case i > longest:
		return 0, scanTooComplex
	case i == len(text):
		return 0, scanShort
	case !valid:
		return 0, scanInvalid
	}
	return i, scanDone
}
