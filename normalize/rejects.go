package normalize

import (
	"bytes"
	"fmt"
	"time"
)

const (
	tooLarge   = "the record is larger than 64 MB"
	tooComplex = "JSON with over 4 million values, or nested over 512 deep"
	cutShort   = "the record is cut short"
	notARecord = "text that is not a record"

	// maxRejectBytes is how much of an unreadable record is kept.
	maxRejectBytes = 1 << 20
	// An input that shows no known record within these limits is of no known kind.
	maxHeldRejects = 1000
	maxHeldBytes   = 8 << 20
)

// pendingRejects are those not yet given out.
type pendingRejects struct {
	// held came before any known record. They may yet prove to be a table's
	// title, or the input to be of no known kind.
	held      []Reject
	heldBytes int
	// recognised is set by the first known record.
	recognised bool

	// stray is unreadable text that may go on.
	stray       []byte
	strayReason string
	strayLine   int
}

// continuedBy reports whether a line that starts so belongs to the stray text before it.
func (p *pendingRejects) continuedBy(start []byte) bool {
	indented, first := len(start) > 1, start[len(start)-1]
	return p.strayReason != "" && (indented && first != '{' || first == '}')
}

// recognise notes that a record of a known source begins.
func (r *reader) recognise(source Source) {
	r.source = source
	if !r.rejects.recognised || r.rejects.strayReason != "" {
		r.rejects.recognised = true
		r.flushRejects()
	}
}

// strayLine rejects a line of text, together with the indented lines that follow it.
func (r *reader) strayLine(line []byte) {
	if r.rejects.strayReason == "" || !isSpace(line[0]) && line[0] != '}' {
		r.beginStray(notARecord)
	}
	r.addStray(line)
	r.addStray([]byte{'\n'})
}

func (r *reader) beginStray(reason string) {
	r.endStray()
	r.rejects.strayReason, r.rejects.strayLine = reason, r.buf.line()
}

func (r *reader) addStray(text []byte) {
	if p := &r.rejects; p.strayReason != "" {
		p.stray = append(p.stray, text[:min(len(text), maxRejectBytes-len(p.stray))]...)
	}
}

func (r *reader) endStray() {
	if p := &r.rejects; p.strayReason != "" {
		r.tally.Records++
		r.rejectAt(p.strayLine, p.strayReason, bytes.TrimRight(p.stray, ", \t\r\n"))
		p.stray, p.strayReason = p.stray[:0], ""
	}
}

// dropTitle forgets the text that came before a table's header.
func (r *reader) dropTitle() {
	r.endStray()
	if n := len(r.rejects.held); n > 0 {
		r.tally.Records -= int64(n)
		r.rejects.held = nil
		r.note(fmt.Sprintf("the text above the header on line %d was taken as a title", r.buf.line()))
	}
}

// rejectRecord counts and rejects the record that starts at the next unread byte.
func (r *reader) rejectRecord(reason string, raw []byte) {
	r.endStray()
	r.tally.Records++
	r.reject(reason, raw)
}

// reject rejects the record being read, which is already counted.
func (r *reader) reject(reason string, raw []byte) { r.rejectAt(r.buf.line(), reason, raw) }

func (r *reader) rejectAt(line int, reason string, raw []byte) {
	if r.err != nil {
		return
	}
	raw = raw[:min(len(raw), maxRejectBytes)]
	name := r.in.Name
	if name == "" {
		name = "-"
	}
	p := &r.rejects
	p.held = append(p.held, Reject{
		ID:     r.repeats.distinguish(r.identify("reject").word(baseName(name)).number(int64(line)).text(raw).sum()),
		Time:   time.Now().UnixMilli(),
		Origin: string(clean(fmt.Appendf(nil, "%s:%d", name, line))),
		Reason: string(clean(withoutAddresses([]byte(reason)))),
		Raw:    bytes.Clone(clean(r.withoutClients(r.withoutPrompt(raw)))),
	})
	p.heldBytes += len(raw)
	switch {
	case r.rejectsAreCertain():
		r.emitHeld()
	case len(p.held) > maxHeldRejects || p.heldBytes > maxHeldBytes:
		r.failUnknown(p.held)
	}
}

// rejectsAreCertain reports whether unreadable text is a fault within a known kind of input.
func (r *reader) rejectsAreCertain() bool {
	return r.rejects.recognised || r.form != formUnknown || r.in.Source == Wrangler || r.in.Source == Conductor ||
		r.in.Source != "" && (r.in.Live || len(r.rejects.held) > 0 && r.rejects.held[0].Reason != notARecord)
}

func (r *reader) flushRejects() {
	r.endStray()
	if r.rejectsAreCertain() {
		r.emitHeld()
	}
}

func (r *reader) emitHeld() {
	p := &r.rejects
	for i := 0; i < len(p.held) && r.err == nil; i++ {
		p.held[i].Source = r.source
		if r.err = r.out.Reject(&p.held[i]); r.err == nil {
			r.tally.Rejects++
		}
	}
	p.held, p.heldBytes = p.held[:0], 0
}

func (r *reader) finishRejects() {
	if r.flushRejects(); len(r.rejects.held) > 0 {
		r.failUnknown(r.rejects.held)
	}
}

// quoted shows a short value in a message.
func quoted(text []byte) string {
	return fmt.Sprintf("%q", shorten(Mask(text), 60))
}
