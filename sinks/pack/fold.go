package pack

import (
	"bytes"
	"encoding/binary"
)

// A record nearly always quotes its message. That quotation is folded into one
// byte that no UTF-8 text has, so that the text is carried and stored once.
// The column stored_events.record unfolds it as unfold does. A pack of version 1 has no folds.
const (
	foldMark = 0xff
	// shortestFold keeps the search from messages that would save nothing.
	shortestFold = 16
	// foldTries bounds the work on a record that repeats the start of its message.
	foldTries = 4

	special = "\\\"\n\r\t"
	escaped = `\"nrt`
)

// appendFolded appends raw as a column's value, less its quotation of message.
func appendFolded(column *[]byte, raw, message []byte) (size int) {
	from, to := quotation(raw, message)
	if from == to {
		appendText(column, raw)
		return len(raw)
	}
	size = len(raw) - (to - from) + 1
	*column = append(append(append(binary.AppendUvarint(*column, uint64(size)), raw[:from]...), foldMark), raw[to:]...)
	return size
}

// quotation finds message in raw, with exactly its special characters escaped.
func quotation(raw, message []byte) (from, to int) {
	if len(message) < shortestFold {
		return 0, 0
	}
	var room [2 * shortestFold]byte
	start := appendEscaped(room[:0], message[:shortestFold])
	for range foldTries {
		i := bytes.Index(raw[from:], start)
		if i < 0 {
			break
		}
		if size := quoted(raw[from+i:], message); size > 0 {
			return from + i, from + i + size
		}
		from += i + 1
	}
	return 0, 0
}

// quoted returns how much of the start of text is message, escaped, or 0.
func quoted(text, message []byte) (size int) {
	for {
		plain := plainPrefix(message)
		if !bytes.HasPrefix(text[size:], message[:plain]) {
			return 0
		}
		if size += plain; plain == len(message) {
			return size
		}
		if size+2 > len(text) || text[size] != '\\' || text[size+1] != escapeOf[message[plain]] {
			return 0
		}
		size, message = size+2, message[plain+1:]
	}
}

var escapeOf = func() (table [256]byte) {
	for i := range len(special) {
		table[special[i]] = escaped[i]
	}
	return table
}()

func plainPrefix(text []byte) int {
	for i, c := range text {
		if escapeOf[c] != 0 {
			return i
		}
	}
	return len(text)
}

func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if escapeOf[c] != 0 {
			dst, c = append(dst, '\\'), escapeOf[c]
		}
		dst = append(dst, c)
	}
	return dst
}

// unfold returns the record as it came.
func unfold(raw, message []byte) []byte {
	before, after, folded := bytes.Cut(raw, []byte{foldMark})
	if !folded {
		return raw
	}
	return append(appendEscaped(bytes.Clone(before), message), after...)
}
