package normalize

import "bytes"

// maxPairText is how much of a line is searched for attributes.
const maxPairText = 16 << 10

// addPairs adds a line's key=value pairs, and the fields of the objects logged
// in it, whether as JSON or as Node prints them.
func (r *reader) addPairs(e *Event, text []byte) {
	text = shorten(text, maxPairText)
	for i := 0; i < len(text) && len(e.Attrs) < maxAttrs; {
		switch c := text[i]; {
		case c == '{':
			i += 1 + r.addFields(e, text[i+1:])
		case isLetter(c):
			key := text[i : i+runOf(text[i:], isPairKeyByte)]
			inURL := i > 0 && (text[i-1] == '?' || text[i-1] == '&' || text[i-1] == '/')
			if i += len(key); i < len(text) && text[i] == '=' && !inURL {
				size := pairValueSize(text[i+1:])
				r.addFound(e, key, r.unquote(trimPunctuation(text[i+1:i+1+size])))
				i += 1 + size
			}
		default:
			i += max(1, runOf(text[i:], isDigit))
		}
	}
}

func isPairKeyByte(c byte) bool { return isKeyByte(c) || c == '.' }

// pairValueSize ends a value at a space, or at a comma that another pair follows.
func pairValueSize(text []byte) (size int) {
	for {
		size += valueSize(text[size:], func(c byte) bool { return isSpace(c) || c == ',' || c == ';' })
		if size == len(text) || isSpace(text[size]) {
			return size
		}
		next := text[size+1:]
		if key := runOf(next, isPairKeyByte); key > 0 && hasPrefix(next[key:], "=") {
			return size
		}
		size++
	}
}

// trimPunctuation drops what belongs to the sentence around a value.
func trimPunctuation(value []byte) []byte {
	for len(value) > 0 {
		switch last := value[len(value)-1]; {
		case last == ',' || last == ';' || last == ':':
		case last == ')' && bytes.IndexByte(value, '(') < 0:
		case last == ']' && bytes.IndexByte(value, '[') < 0:
		case last == '}' && bytes.IndexByte(value, '{') < 0:
		default:
			return value
		}
		value = value[:len(value)-1]
	}
	return value
}

// addFields reads `key: value, ...}` for as long as the text has that shape, and returns how far that was.
func (r *reader) addFields(e *Event, text []byte) (size int) {
	for {
		rest := text[size:]
		rest = rest[runOf(rest, isSpace):]
		keySize := runOf(rest, func(c byte) bool { return isWord(c) || c == '$' })
		if len(rest) > 0 && isQuote(rest[0]) {
			keySize = quotedSize(rest)
		}
		if keySize == 0 || !hasPrefix(rest[keySize:], ":") {
			return size
		}
		key, rest := rest[:keySize], rest[keySize+1:]
		n := valueSize(rest, func(c byte) bool { return c == ',' || c == '}' })
		if value := bytes.TrimSpace(rest[:n]); !isOneOf(value, "null", "undefined") {
			r.addFound(e, r.unquote(key), r.unquote(value))
		}
		if size = len(text) - len(rest) + n; !hasPrefix(text[size:], ",") {
			return size
		}
		size++
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func closerOf(opener byte) byte {
	switch opener {
	case '[':
		return ']'
	case '{':
		return '}'
	case '(':
		return ')'
	}
	return 0
}

// valueSize counts up to the first byte that ends a value, outside brackets and
// quotes. A bracket that never closes is ordinary text.
func valueSize(text []byte, ends func(byte) bool) int {
	depth, firstEnd := 0, len(text)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isAlnum(c):
		case depth == 0 && ends(c):
			return i
		case isQuote(c) && (i == 0 || !isNameByte(text[i-1]) && text[i-1] != '\\'):
			i += max(quotedSize(text[i:]), 1) - 1
		case closerOf(c) != 0:
			depth++
		case depth > 0 && (c == ']' || c == '}' || c == ')'):
			if depth--; depth == 0 {
				firstEnd = len(text)
			}
		case ends(c):
			firstEnd = min(firstEnd, i)
		}
	}
	return firstEnd
}

// quotedSize is the size of the quoted string that text starts with, or 0 if it never closes.
func quotedSize(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 0
}

func (r *reader) unquote(text []byte) []byte {
	if len(text) < 2 || !isQuote(text[0]) || quotedSize(text) != len(text) {
		return text
	}
	from := len(r.arena)
	r.arena = appendUnescaped(r.arena, text[1:len(text)-1])
	return since(r.arena, from)
}
