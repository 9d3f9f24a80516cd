package normalize

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxRecordBytes is the size of the largest record. A larger one is rejected.
	MaxRecordBytes = 64 << 20

	chunkBytes = 64 << 10
)

// buffer is a window on the decoded input. Bytes that it lends out are valid
// until it next reads.
type buffer struct {
	from io.Reader
	// beforeRead is told whether the input is idle. It ends the input by returning false.
	// It is also told how much text the last read gave.
	beforeRead func(idle bool, gained int) bool
	// end is why there is no more: io.EOF, or a failure.
	end error

	decoder transform.Transformer
	encoded []byte
	text    []byte
	pos     int
	gained  int

	// lines is the number of line ends before text[counted].
	lines, counted int
}

func (b *buffer) reset(from io.Reader) {
	if b.decoder == nil {
		b.decoder = unicode.BOMOverride(transform.Nop)
		b.encoded = make([]byte, 0, chunkBytes)
	}
	b.decoder.Reset()
	*b = buffer{from: from, beforeRead: b.beforeRead, decoder: b.decoder, encoded: b.encoded[:0], text: b.text[:0]}
}

func (b *buffer) unread() []byte { return b.text[b.pos:] }
func (b *buffer) skip(n int)     { b.pos += n }

// failed reports whether the input broke off, so that its last bytes may be half a record.
func (b *buffer) failed() bool { return b.end != nil && !errors.Is(b.end, io.EOF) }

// line is the number of the line that holds the next unread byte.
func (b *buffer) line() int {
	b.lines += bytes.Count(b.text[b.counted:b.pos], []byte{'\n'})
	b.counted = b.pos
	return b.lines + 1
}

// fill waits for more text, and reports whether any came.
func (b *buffer) fill() bool {
	for idle := false; b.end == nil; {
		if !b.beforeRead(idle, b.gained) {
			b.end = io.ErrClosedPipe
			break
		}
		held := len(b.encoded)
		b.gained = 0
		n, err := b.from.Read(b.encoded[held:cap(b.encoded)])
		b.encoded = b.encoded[:held+n]
		if idle = errors.Is(err, ErrIdle); !idle {
			b.end = err
		}
		if len(b.encoded) > 0 && b.decode() {
			return true
		}
	}
	return false
}

func (b *buffer) decode() bool {
	// Two bytes of UTF-16 make at most three of UTF-8.
	b.makeRoom(2*len(b.encoded) + 4)
	// With room to spare, the only error is a character cut short, which stays for the next read.
	written, used, _ := b.decoder.Transform(b.text[len(b.text):cap(b.text)], b.encoded, b.end != nil)
	b.text = b.text[:len(b.text)+written]
	b.encoded = b.encoded[:copy(b.encoded, b.encoded[used:])]
	b.gained = written
	return written > 0
}

func (b *buffer) makeRoom(n int) {
	if cap(b.text)-len(b.text) >= n {
		return
	}
	b.line()
	unread := b.unread()
	if needed := len(unread) + n; needed > cap(b.text)*3/4 {
		b.text = make([]byte, 0, max(needed*3/2, 4*chunkBytes))
	}
	b.text, b.pos, b.counted = append(b.text[:0], unread...), 0, 0
}

// peek returns the unread byte at offset i, waiting for it if need be.
func (b *buffer) peek(i int) (c byte, ok bool) {
	for b.pos+i >= len(b.text) {
		if !b.fill() {
			return 0, false
		}
	}
	return b.text[b.pos+i], true
}

// peekPastSpace returns the first byte from offset i on that is not white space, and its offset.
func (b *buffer) peekPastSpace(i int) (c byte, at int, ok bool) {
	for ; ; i++ {
		if c, ok = b.peek(i); !ok || !isSpace(c) || i > chunkBytes {
			return c, i, ok
		}
	}
}

// lineEnd returns the offset after the line that holds offset i. The line is
// not whole if it is too long, or if the input failed inside it.
func (b *buffer) lineEnd(i int) (end int, whole bool) {
	for {
		if n := bytes.IndexByte(b.unread()[i:], '\n'); n >= 0 {
			return i + n + 1, i+n <= MaxRecordBytes
		}
		if i = len(b.unread()); i > MaxRecordBytes {
			return i, false
		}
		if !b.fill() {
			return i, !b.failed()
		}
	}
}

// splitAtReturns makes line ends of the carriage returns in an input that has
// no others, as Excel writes it for old Macs, and reports whether it did.
func (b *buffer) splitAtReturns() (split bool) {
	text := b.unread()
	if b.end == nil || b.line() > 1 || bytes.IndexByte(text, '\n') >= 0 {
		return false
	}
	for i, c := range trimLineEnd(text) {
		if c == '\r' {
			text[i], split = '\n', true
		}
	}
	return split
}

// skipLine discards the rest of a line of any length.
func (b *buffer) skipLine() {
	for {
		if n := bytes.IndexByte(b.unread(), '\n'); n >= 0 {
			b.skip(n + 1)
			return
		}
		if b.skip(len(b.unread())); !b.fill() {
			return
		}
	}
}

func trimLineEnd(line []byte) []byte { return bytes.TrimRight(line, "\r\n") }
