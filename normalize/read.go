package normalize

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// InputError says why an input cannot be read at all, and what would settle it.
// Its text does not name the input.
type InputError struct {
	Cause  string
	Remedy string
}

func (e *InputError) Error() string { return e.Cause + "; " + e.Remedy }

// Read tells the form of r by its content, and gives out each record as soon
// as it is whole. What it cannot read it rejects, and reads on. It returns an
// *InputError, the failure of r, or the failure of out as it is; the tally
// counts what was given out before. Calls may run concurrently.
func Read(r io.Reader, in Input, out Sink) (Tally, error) {
	names, err := lookupsOf(in.Mapping)
	if err != nil {
		return Tally{}, err
	}
	rd := readers.Get().(*reader)
	defer rd.release()
	rd.begin(r, in, out, names)
	rd.checkInput()
	for more := true; more && rd.err == nil; {
		more = rd.step()
		rd.barren.steps++
		rd.checkPatience()
	}
	rd.finish()
	return rd.tally, rd.err
}

// form is the kind of text that an input has turned out to be.
type form uint8

const (
	formUnknown form = iota
	formJSON
	formPretty
	formFly
	formTable
	formSandbox
)

// reader is one call of Read.
type reader struct {
	progress
	workspace
}

// progress is what a reader knows of its input.
type progress struct {
	in    Input
	out   Sink
	names *lookups
	// err ends the reading. Once it is set, nothing more is given out.
	err   error
	tally Tally
	form  form
	// source is that of the last record, or the one that the caller named.
	source Source
	// cut is set if the input ends inside a record or list.
	cut bool

	clock    clock
	coverage coverage
	rejects  pendingRejects
	list     jsonList
	table    table
	threads  threads
	pretty   pretty
	machines map[string]*machineSecond
	sandbox  sandboxLog
	snapshot snapshot
	repeats  repeats
	barren   barren
}

// workspace is the memory that outlives a call.
type workspace struct {
	buf buffer
	// doc is the record as it was read, row the object made from a row of cells,
	// and nested the JSON found inside one of their strings.
	doc, row, nested document
	// arena and lines hold the parts of one record.
	arena       []byte
	lines       []Event
	event       [1]Event
	clients     clients
	identity    []byte
	rowText     []byte
	kinds, keys nameCache
	// cachedUnder is the policy by which the names were judged.
	cachedUnder *policy
}

var readers = sync.Pool{New: func() any {
	r := &reader{}
	r.buf.beforeRead = r.beforeRead
	return r
}}

func (r *reader) begin(from io.Reader, in Input, out Sink, names *lookups) {
	r.in, r.out, r.names, r.source = in, out, names, in.Source
	r.clock = clock{zone: in.Zone, order: in.DateOrder}
	r.tally.Events = map[Source]int64{}
	r.snapshot.named = tableNamed(in.Name)
	r.buf.reset(from)
	if p := inForce.Load(); p != r.cachedUnder {
		r.kinds, r.keys, r.cachedUnder = nameCache{}, nameCache{}, p
	}
	if in.Source == Sandbox {
		r.form = formSandbox
	}
}

func (r *reader) release() {
	const largestKept = 4 << 20
	r.progress, r.buf.from = progress{}, nil
	if cap(r.buf.text) <= largestKept && cap(r.arena) <= largestKept && cap(r.doc.nodes) <= largestKept/16 {
		readers.Put(r)
	}
}

func (r *reader) checkInput() {
	switch in := &r.in; {
	case !slices.Contains([]Source{"", Stream, Wrangler, Conductor, Ledger, PostHog, Sandbox, Postgres}, in.Source):
		r.fail(fmt.Sprintf("there is no source %q", in.Source), "--source takes "+sourceList)
	case in.DateOrder != "" && in.DateOrder != dayFirst && in.DateOrder != monthFirst:
		r.fail(fmt.Sprintf("there is no date order %q", in.DateOrder), "--date-order takes dmy or mdy")
	case in.Source == Sandbox && in.Thread == "":
		r.fail("a sandbox log does not name its thread", "name it with --thread ID")
	case r.snapshot.named == secretTable:
		r.refuseSecrets()
	}
}

// step reads one record, line or bracket, and reports whether there may be more.
func (r *reader) step() bool {
	if _, ok := r.buf.peek(0); !ok {
		return false
	}
	mayBeJSON := r.form != formTable && r.form != formSandbox && !r.pretty.open
	if !mayBeJSON || !r.stepJSON() {
		r.stepLine()
	}
	return true
}

func (r *reader) stepLine() {
	end, whole := r.buf.lineEnd(0)
	switch {
	case !whole && end > MaxRecordBytes:
		r.rejectRecord(tooLarge, r.buf.unread()[:end])
		r.buf.skipLine()
		return
	case !whole:
		r.cut = true
	case r.form == formUnknown && r.buf.splitAtReturns():
		return
	case r.form == formTable:
		end = r.tableRow(end)
	default:
		r.textLine(trimLineEnd(r.buf.unread()[:end]))
	}
	r.buf.skip(end)
}

func (r *reader) textLine(line []byte) {
	plain := stripANSI(line)
	switch {
	case r.form == formSandbox:
		r.sandboxLine(line, plain)
	case r.banner(plain):
	case r.accepts(Wrangler) && r.prettyLine(line, plain):
	case len(bytes.TrimSpace(plain)) == 0:
	case r.accepts(Conductor) && r.flyLine(plain):
	case r.form == formUnknown && r.tableHeader(plain):
	default:
		r.strayLine(line)
	}
}

func (r *reader) accepts(source Source) bool { return r.in.Source == "" || r.in.Source == source }

// beforeRead gives out what should not wait for more input.
func (r *reader) beforeRead(idle bool, gained int) bool {
	r.barren.bytes += gained
	r.checkPatience()
	if idle {
		r.flushPretty()
		r.flushRejects()
	}
	if r.isPipe() && r.spansDue(idle) {
		r.emitSpans()
	}
	return r.err == nil
}

func (r *reader) finish() {
	r.closePretty()
	switch {
	case errors.Is(r.buf.end, errDamagedArchive):
		r.cut = true
		r.rejectRecord(r.buf.end.Error(), nil)
	case r.buf.failed():
		r.cut = true
	case r.list.open && !r.list.damaged:
		r.cut = true
		r.rejectRecord("the input ends before its list is closed", nil)
	}
	if r.buf.failed() && !errors.Is(r.buf.end, errDamagedArchive) {
		r.emitSpans()
		if r.err == nil {
			r.err = r.buf.end
		}
		return
	}
	r.finishRejects()
	r.emitSpans()
}

func (r *reader) fail(cause, remedy string) {
	if r.err == nil {
		r.err = &InputError{Cause: string(clean(withoutAddresses([]byte(cause)))), Remedy: remedy}
	}
}

// refuse fails an input for a fault that all its records would share. If some
// have loaded, the fault is this record's alone.
func (r *reader) refuse(cause, remedy string, raw []byte) {
	if len(r.tally.Events) == 0 {
		r.fail(cause, remedy)
	} else {
		r.reject(cause+"; "+remedy, raw)
	}
}

func (r *reader) note(text string) {
	if !slices.Contains(r.tally.Notes, text) {
		r.tally.Notes = append(r.tally.Notes, text)
	}
}

func (r *reader) isPipe() bool { return r.in.Modified.IsZero() }

// observed is the moment that the input shows: a file's last change, or now.
func (r *reader) observed() int64 {
	if r.isPipe() {
		return time.Now().UnixMilli()
	}
	return r.in.Modified.UnixMilli()
}
