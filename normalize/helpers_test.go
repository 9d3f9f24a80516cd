package normalize

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	// A pretty capture's zone may be inferred from this machine's.
	time.Local = time.UTC
	os.Exit(m.Run())
}

const (
	// t0 is 2026-06-03T14:05:09Z.
	t0       = 1780495509000
	threadID = "3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c"
)

var modified = time.UnixMilli(t0 + 86_400_000)

type attrs = map[string]string

// kept is an Event that owns its text.
type kept struct {
	ID, Invocation                              ID
	Time, InvokedAt                             int64
	Source                                      Source
	Kind, Level                                 string
	Trace, Thread, Agent, Message, Raw, EntryID string
	Attrs                                       attrs
	Position                                    uint64
	Ordinal                                     uint32
	Flags                                       Flags
	Detail                                      uint8
}

// recorder is a Sink that keeps everything.
type recorder struct {
	events  []kept
	rejects []Reject
	spans   []Span
	tally   Tally
}

func (r *recorder) Event(e *Event) error {
	k := kept{
		ID: e.ID, Invocation: e.Invocation, Time: e.Time, InvokedAt: e.InvokedAt, Source: e.Source, Kind: e.Kind, Level: e.Level,
		Trace: string(e.Trace), Thread: string(e.Thread), Agent: string(e.Agent), Message: string(e.Message),
		Raw: string(e.Raw), EntryID: string(e.EntryID), Attrs: attrs{},
		Position: e.Position, Ordinal: e.Ordinal, Flags: e.Flags, Detail: e.Detail,
	}
	for _, a := range e.Attrs {
		if _, twice := k.Attrs[a.Key]; twice || len(a.Value) == 0 {
			return errors.New("attribute " + a.Key + " is repeated or empty")
		}
		k.Attrs[a.Key] = string(a.Value)
	}
	r.events = append(r.events, k)
	return nil
}

func (r *recorder) Reject(reject *Reject) error {
	own := *reject
	own.Raw = []byte(string(own.Raw))
	r.rejects = append(r.rejects, own)
	return nil
}

func (r *recorder) Span(span Span) error {
	r.spans = append(r.spans, span)
	return nil
}

// stored is what a store would hold: for each ID, the event of the highest Detail.
func (r *recorder) stored() map[ID]kept {
	byID := map[ID]kept{}
	for _, e := range r.events {
		if held, ok := byID[e.ID]; !ok || e.Detail >= held.Detail {
			byID[e.ID] = e
		}
	}
	return byID
}

func (r *recorder) ofKind(kind string) (events []kept) {
	for _, e := range r.events {
		if e.Kind == kind {
			events = append(events, e)
		}
	}
	return events
}

func (r *recorder) notes() string { return strings.Join(r.tally.Notes, "\n") }

func each[T, U any](items []T, field func(T) U) (fields []U) {
	for _, item := range items {
		fields = append(fields, field(item))
	}
	return fields
}

func (r *recorder) ids() []ID { return each(r.events, func(e kept) ID { return e.ID }) }

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Errorf(string, ...any)
	Fatalf(string, ...any)
}

func tryRead(from io.Reader, in Input) (*recorder, error) {
	out := &recorder{}
	var err error
	out.tally, err = Read(from, in, out)
	return out, err
}

// readLoosely reads text as a file, and allows rejects.
func readLoosely(t tester, text string, in Input) *recorder {
	t.Helper()
	if in.Modified.IsZero() {
		in.Modified = modified
	}
	out, err := tryRead(strings.NewReader(text), in)
	if err != nil {
		t.Fatalf("Read: %v", err)
	}
	return out
}

// read reads text as a file that has no fault.
func read(t tester, text string, in Input) *recorder {
	t.Helper()
	out := readLoosely(t, text, in)
	for _, reject := range out.rejects {
		t.Fatalf("rejected %s: %s: %q", reject.Origin, reject.Reason, reject.Raw)
	}
	return out
}

func only[T any](t tester, items []T) T {
	t.Helper()
	if len(items) != 1 {
		t.Fatalf("got %d items, want 1: %+v", len(items), items)
	}
	return items[0]
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(t tester, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not contain %q", text, part)
		}
	}
}

func sample(t tester, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

// script is a pipe. It gives each string, returns each error, and calls each function.
type script []any

func pipe(steps ...any) *script { return (*script)(&steps) }

func (s *script) Read(p []byte) (int, error) {
	for len(*s) > 0 {
		step := (*s)[0]
		if text, ok := step.(string); ok && len(text) > len(p) {
			(*s)[0] = text[len(p):]
			return copy(p, text), nil
		}
		*s = (*s)[1:]
		switch step := step.(type) {
		case string:
			return copy(p, step), nil
		case error:
			return 0, step
		case func():
			step()
		}
	}
	return 0, io.EOF
}

// discard is a Sink that costs nothing.
type discard struct{}

func (discard) Event(*Event) error   { return nil }
func (discard) Reject(*Reject) error { return nil }
func (discard) Span(Span) error      { return nil }
