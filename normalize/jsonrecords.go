package normalize

import (
	"bytes"
	"fmt"
)

// jsonList is the list of records that is being read one at a time.
type jsonList struct {
	open bool
	// wrapped is set for a list inside an object, such as {"rows":[...]}.
	wrapped bool
	// damaged means that the closing bracket may have been skipped with a bad record.
	damaged bool
	// columns name the cells of records that are arrays.
	columns columns
}

// stepJSON reads the next record or bracket. It returns false if text comes next.
func (r *reader) stepJSON() bool {
	c, at, ok := r.buf.peekPastSpace(0)
	if !ok || isSpace(c) {
		r.buf.skip(at)
		return true
	}
	if blankLines := bytes.LastIndexByte(r.buf.unread()[:at], '\n') + 1; blankLines > 0 {
		r.buf.skip(blankLines)
		at -= blankLines
	}
	switch list := &r.list; {
	case r.rejects.continuedBy(r.buf.unread()[:at+1]):
		return false
	case list.open && c == ',':
		r.buf.skip(at + 1)
	case list.open && c == ']':
		r.buf.skip(at + 1)
		r.closeList()
	case c == '[' && r.opensList(at):
		r.buf.skip(at + 1)
		*list = jsonList{open: true}
	case list.open && !list.damaged, c == '{', c == '[' && r.opensRow(at):
		r.buf.skip(at)
		r.readValue()
	case c == ',' && r.form == formJSON:
		r.buf.skip(at + 1)
	default:
		return false
	}
	return true
}

// opensList tells a list of records from a row of cells, and from a log line's [tag].
func (r *reader) opensList(at int) bool {
	if r.list.open && (!r.list.damaged || r.list.columns != nil) {
		return false
	}
	next, _, _ := r.buf.peekPastSpace(at + 1)
	return next == '{' || next == ']' || next == '[' || r.in.FirstPosition > 0
}

func (r *reader) opensRow(at int) bool {
	next, _, _ := r.buf.peekPastSpace(at + 1)
	return next == '"' || r.list.columns != nil
}

func (r *reader) closeList() {
	wrapped := r.list.wrapped
	r.list = jsonList{}
	if !wrapped {
		return
	}
	r.doc.resumeInObject()
	if problem := r.scanValue(false); problem != "" {
		r.skipDamage(problem)
		return
	}
	r.noteIfMore(r.doc.root())
	r.buf.skip(r.doc.pos)
}

// enteredList is scanValue's answer when it stopped at the start of a list of records.
const enteredList = "entered a list"

// scanValue scans the next value into r.doc without consuming it, and returns
// what is wrong with it, if anything.
func (r *reader) scanValue(mayEnter bool) (problem string) {
	for {
		switch r.doc.scan(r.buf.unread()) {
		case scanDone:
			if r.doc.pos > MaxRecordBytes {
				return tooLarge
			}
			return ""
		case scanAtList:
			if mayEnter && r.enterList() {
				return enteredList
			}
		case scanInvalid:
			return "not valid JSON"
		case scanTooComplex:
			return tooComplex
		case scanShort:
			if len(r.buf.unread()) > MaxRecordBytes {
				return tooLarge
			}
			if !r.buf.fill() {
				return cutShort
			}
		}
	}
}

func (r *reader) readValue() {
	r.doc.reset()
	switch problem := r.scanValue(!r.list.open || r.list.damaged); problem {
	case "":
		r.endStray()
		r.jsonValue(r.doc.root(), r.list.columns)
		r.buf.skip(r.doc.pos)
	case enteredList:
		r.buf.skip(r.doc.pos)
	default:
		r.skipDamage(problem)
	}
}

// enterList decides whether the object being scanned is only a wrapper around records.
func (r *reader) enterList() bool {
	wrapper, key := r.doc.paused()
	if !isOneOf(key, listKeys...) || r.sourceOf(wrapper) != "" {
		return false
	}
	names := columnsOf(wrapper)
	if names == nil {
		// Rows of cells must wait for the column names that may follow them.
		if next, _, _ := r.buf.peekPastSpace(r.doc.pos); next == '[' {
			return false
		}
		// Looking ahead may have moved the text.
		r.doc.text = r.buf.unread()
	}
	r.noteIfMore(wrapper)
	r.list = jsonList{open: true, wrapped: true, columns: names}
	return true
}

var listKeys = []string{"rows", "results", "entries"}

func columnsOf(wrapper value) (names columns) {
	for name := range wrapper.get("columns").items() {
		names = names.add(name.text())
	}
	return names
}

func (r *reader) noteIfMore(wrapper value) {
	if wrapper.get("hasMore").isTrue() {
		r.note("the query had more rows than it returned; raise its LIMIT, or page by time")
	}
}

// jsonValue reads a value that was scanned whole: a record, a row, or a batch of either.
func (r *reader) jsonValue(v value, names columns) {
	switch {
	case r.in.FirstPosition > 0:
		// Each message of a live stream has one position, whatever it holds.
		r.record(v)
	case v.kind() == jsonArray && names != nil:
		r.jsonRow(v, names)
	case v.kind() == jsonArray && (v.firstItem().kind() == jsonObject || v.length() == 0):
		for item := range v.items() {
			r.record(item)
		}
	case v.kind() == jsonArray && r.accepts(PostHog):
		r.tally.Records++
		r.refuse(bareRowsCause, bareRowsRemedy, v.json())
	case v.kind() == jsonObject && r.doc.hasList && v.get("results").firstItem().kind() == jsonArray:
		r.noteIfMore(v)
		names = columnsOf(v)
		for row := range v.get("results").items() {
			r.jsonValue(row, names)
		}
	default:
		r.record(v)
	}
	if r.form == formUnknown && r.source != "" {
		r.form = formJSON
	}
}

func (r *reader) jsonRow(cells value, names columns) {
	if n := cells.length(); n != len(names) {
		r.rejectRecord(fmt.Sprintf("the row has %d values for %d columns", n, len(names)), cells.json())
		return
	}
	object, i := r.rowText[:0], 0
	for cell := range cells.items() {
		object = append(names.appendKey(object, i), cell.json()...)
		i++
	}
	r.record(r.parseRow(object))
}

// skipDamage rejects from here up to the next record, or the next line that is not indented.
func (r *reader) skipDamage(problem string) {
	r.list.damaged = r.list.open
	if problem == cutShort && r.buf.failed() {
		r.cut = true
		r.buf.skip(len(r.buf.unread()))
		return
	}
	r.beginStray(problem)
	defer r.endStray()
	for n := 1; ; {
		taken := r.buf.unread()[:n]
		atLineStart := n > 0 && taken[n-1] == '\n'
		r.addStray(taken)
		r.buf.skip(n)
		c, ok := r.buf.peek(0)
		if !ok {
			r.cut = true
			return
		}
		if atLineStart && !isSpace(c) && c != '}' && c != ']' || r.atRecord(c) {
			return
		}
		if n = 1; c != '\n' && r.barren.searchCost > maxSearchCost {
			line, _, _ := bytes.Cut(r.buf.unread(), []byte{'\n'})
			n = len(line)
		} else if c != '\n' {
			n += runOf(r.buf.unread()[1:], func(c byte) bool { return c != '{' && c != '[' && c != '\n' })
		}
	}
}

// atRecord reports whether a whole record of a known kind comes next, starting with c.
func (r *reader) atRecord(c byte) bool {
	isRow := c == '[' && r.list.columns != nil
	if r.doc.reset(); r.barren.searchCost > maxSearchCost {
		return false
	}
	whole := (c == '{' || isRow) && r.scanValue(false) == ""
	if r.barren.searchCost += r.doc.effort(); !whole {
		return false
	}
	if isRow {
		return r.doc.root().length() == len(r.list.columns)
	}
	v := r.doc.root()
	source := r.sourceOf(v)
	// The properties of a broken charge have its cost, but not its time.
	isPart := source == Ledger && !r.names.ledger.has(v, columnTime) || source == PostHog && !v.has("event") && !r.names.posthog.has(v, columnTime)
	return source != "" && !isPart && r.list.columns == nil && (r.source == "" || source == r.source)
}
