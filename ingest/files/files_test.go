//go:build unix

package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/gzip"

	"rallylog/normalize"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// folder makes files in a new working directory.
func folder(t *testing.T, contents map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range contents {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func list(t *testing.T, paths ...string) []File {
	t.Helper()
	files, err := List(paths)
	must(t, err)
	return files
}

func entries(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `{"id":"%d","ts":1780495509000,"payload":{"type":"chat"}}`+"\n", i)
	}
	return text.String()
}

// sink calls onEvent, and keeps the last span.
type sink struct {
	onEvent func() error
	span    atomic.Pointer[normalize.Span]
}

func (s *sink) Event(*normalize.Event) error {
	if s.onEvent == nil {
		return nil
	}
	return s.onEvent()
}

func (s *sink) Reject(*normalize.Reject) error { return nil }

func (s *sink) Span(span normalize.Span) error {
	s.span.Store(&span)
	return nil
}

func TestList(t *testing.T) {
	folder(t, map[string]string{"in/a": "1", "in/sub/b": "22", "in/.DS_Store": "x", "in/.git/config": "x", "out/c": "333", ".named": ""})
	must(t, os.Symlink("..", "in/sub/loop"))
	must(t, os.Symlink("../out", "in/linked"))
	must(t, os.Symlink("a", "in/again"))
	must(t, os.Symlink("gone", "in/broken"))
	must(t, syscall.Mkfifo("in/fifo", 0o600))
	equal(t, "files", list(t, "in", "in/a", "-", "-", ".named", "in/fifo"), []File{
		{"in/a", 1}, {"in/broken", 0}, {"in/linked/c", 3}, {"in/sub/b", 2}, {"-", 0}, {".named", 0}, {"in/fifo", 0},
	})
	if _, err := List([]string{"absent"}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an absent path gave %v", err)
	}
}

func TestImport(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, entries(50))
	must(t, errors.Join(err, w.Close()))
	folder(t, map[string]string{
		"arbe-thread-a.json": entries(3), "arbe-thread-b.gz": packed.String(), "arbe-thread-c.gz": packed.String()[:packed.Len()-4],
		"empty": "", "notes.txt": "hello\n",
	})
	must(t, os.Symlink("gone", "link"))
	written := time.UnixMilli(1780500000000)
	files := list(t, ".")
	var size int64
	for _, file := range files {
		size += file.Size
		_ = os.Chtimes(file.Path, written, written)
	}

	var progress atomic.Int64
	results, err := Import(t.Context(), files, normalize.Input{}, &sink{}, &progress)
	must(t, err)
	var got []string
	for _, r := range results {
		got = append(got, fmt.Sprint(r.Path, " ", r.Tally.Events[normalize.Stream], r.Tally.Rejects, r.Err != nil))
	}
	equal(t, "results", got, []string{
		"arbe-thread-a.json 3 0 false", "arbe-thread-b.gz 50 0 false", "arbe-thread-c.gz 50 1 false",
		"empty 0 0 false", "link 0 0 true", "notes.txt 0 0 true",
	})
	equal(t, "progress", progress.Load(), size)

	out := &sink{}
	_, err = Import(t.Context(), files[:1], normalize.Input{}, out, nil)
	must(t, err)
	equal(t, "span", *out.span.Load(), normalize.Span{Source: normalize.Stream, Thread: "a", Since: 1780495509000, Until: written.UnixMilli(), How: "file"})
}

func TestImportStops(t *testing.T) {
	folder(t, map[string]string{"a": entries(9000), "b": entries(9000), "c": entries(9000)})
	must(t, syscall.Mkfifo("unopened", 0o600))
	files, in := list(t, ".", "unopened"), normalize.Input{Thread: "t"}

	full := errors.New("disk full")
	_, err := Import(t.Context(), files, in, &sink{onEvent: func() error { return full }}, nil)
	equal(t, "a failed sink", err, full)

	ctx, cancel := context.WithCancel(t.Context())
	results, err := Import(ctx, files, in, &sink{onEvent: func() error { cancel(); return nil }}, nil)
	equal(t, "cancelled", err, context.Canceled)
	for _, result := range results[:3] {
		equal(t, result.Path, []any{result.Err, result.Tally.Rejects}, []any{context.Canceled, int64(0)})
	}
}

func TestAnOpenPipeLoadsAndEndsWithTheContext(t *testing.T) {
	folder(t, nil)
	must(t, syscall.Mkfifo("fifo", 0o600))
	writer, err := os.OpenFile("fifo", os.O_RDWR, 0)
	must(t, err)
	defer writer.Close()
	// Only an idle can bring out a pretty invocation that nothing follows.
	_, err = writer.WriteString("GET https://a/ - Ok @ 2026-06-03 14:05:09\n")
	must(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	out := &sink{onEvent: func() error { cancel(); return nil }}
	results, err := Import(ctx, list(t, "fifo"), normalize.Input{Zone: time.UTC}, out, nil)
	must(t, errors.Join(err, results[0].Err))
	equal(t, "events", results[0].Tally.Events[normalize.Wrangler], 1)
	equal(t, "how", out.span.Load().How, "pipe")
}

func TestIdling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, to := io.Pipe()
		defer to.Close()
		ctx, cancel := context.WithCancel(t.Context())
		r := Idling(ctx, from)
		expect := func(text string, err error, after time.Duration) {
			t.Helper()
			start, p := time.Now(), make([]byte, 2)
			n, got := r.Read(p)
			equal(t, "read", []any{string(p[:n]), got, time.Since(start)}, []any{text, err, after})
		}
		expect("", normalize.ErrIdle, firstIdle)
		expect("", normalize.ErrIdle, laterIdles)
		_, _ = io.WriteString(to, "a")
		expect("a", nil, 0)
		expect("", normalize.ErrIdle, firstIdle)

		_, _ = io.WriteString(to, "bcd")
		cancel()
		expect("bc", nil, 0)
		expect("d", nil, 0)
		expect("", io.EOF, 0)
	})
}
