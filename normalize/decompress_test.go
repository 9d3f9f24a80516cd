package normalize

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func zstandard(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

func readPacked(t *testing.T, steps ...any) (*recorder, error) {
	t.Helper()
	plain, err := Decompress(pipe(steps...))
	if err != nil {
		t.Fatal(err)
	}
	defer plain.Close()
	return tryRead(plain, inThread)
}

func TestDecompress(t *testing.T) {
	a, b := chat("a", 0), chat("b", 1)
	want := read(t, a+b, inThread).events
	for name, packed := range map[string]string{
		"plain": a + b, "gzip": gzipped(a + b), "gzip members": gzipped(a) + gzipped(b), "zstd": zstandard(a + b),
	} {
		out, err := readPacked(t, ErrIdle, packed[:1], ErrIdle, packed[1:15], ErrIdle, packed[15:])
		equal(t, name, []any{out.events, len(out.rejects), err}, []any{want, 0, nil})
	}
	for _, text := range []string{"", "(", "(0 rows)", "\x1f"} {
		plain, _ := Decompress(strings.NewReader(text))
		got, err := io.ReadAll(plain)
		equal(t, "text that starts as a magic number does", []any{string(got), err}, []any{text, nil})
	}
}

func TestACutArchiveLoadsWhatItHas(t *testing.T) {
	var text strings.Builder
	for i := range 20_000 {
		text.WriteString(chat(fmt.Sprint(i), i) + "\n")
	}
	for _, packed := range []string{gzipped(text.String()), zstandard(text.String())} {
		half := packed[:len(packed)/2]
		out, err := readPacked(t, half)
		equal(t, "error", err, nil)
		contains(t, only(t, out.rejects).Reason, "compressed data is cut short")
		if n := len(out.events); n < 5000 || only(t, out.spans).Until != t0+int64(n)-1 {
			t.Errorf("got %d events and spans %v", n, out.spans)
		}

		// The same cut in delivery is the caller's to retry.
		out, err = readPacked(t, half, io.ErrUnexpectedEOF)
		equal(t, "cut in delivery", []any{errors.Is(err, io.ErrUnexpectedEOF), len(out.rejects)}, []any{true, 0})
	}
}
