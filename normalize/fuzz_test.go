package normalize

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"
)

var attrKeyShape = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// checkRead reads text whole and a byte at a time, and checks what every event promises.
func checkRead(t *testing.T, text string, source Source) *recorder {
	in := Input{Thread: "t1", Zone: time.UTC, Modified: modified, Source: source}
	out, err := tryRead(strings.NewReader(text), in)
	if _, ok := errors.AsType[*InputError](err); err != nil && !ok {
		t.Fatalf("Read: %v", err)
	}
	for _, e := range out.events {
		texts := []string{e.Kind, e.Trace, e.Thread, e.Agent, e.Message, e.Raw, e.EntryID}
		for key, value := range e.Attrs {
			texts = append(texts, value)
			equal(t, "the shape of "+key, attrKeyShape.MatchString(key), true)
		}
		for _, text := range texts {
			if !utf8.ValidString(text) || strings.Contains(text, " "+fakeKey) {
				t.Errorf("unclean text %q", text)
			}
		}
		isJSON := e.Source == Stream || e.Source == Ledger || e.Source == PostHog || e.Source == Postgres
		if e.Kind == "" || e.Time < earliestMillis || e.Time >= latestMillis || isJSON && !json.Valid([]byte(e.Raw)) {
			t.Errorf("bad event %+v", e)
		}
	}
	slow, slowErr := tryRead(iotest.OneByteReader(strings.NewReader(text)), in)
	equal(t, "a byte at a time", []any{slow.events, slow.tally, slowErr}, []any{out.events, out.tally, err})
	return out
}

func FuzzRead(f *testing.F) {
	for _, text := range everyForm(f) {
		f.Add(text[:min(len(text), 1500)], uint8(0))
	}
	f.Add("2026-06-03 14:05:09 key "+fakeKey+"\n", uint8(1))
	sources := []Source{"", Sandbox, Stream, Wrangler, Conductor, Ledger, PostHog, Postgres}
	f.Fuzz(func(t *testing.T, text string, source uint8) {
		checkRead(t, text, sources[int(source)%len(sources)])
	})
}

func FuzzLogLine(f *testing.F) {
	f.Add(`@a YES bot="b c" tools=[a,(b)] calls=2/8 { x: 'y', "z": [1] } ` + fakeKey)
	f.Fuzz(func(t *testing.T, line string) {
		out := checkRead(t, tailItemAt(0, "/", "[dispatch.gate] "+line, "[dispatch.turn] "+line), "")
		equal(t, "verdict", isOneOf([]byte(only(t, out.ofKind(kindGate)).Attrs["verdict"]), "yes", "no", "unknown"), true)
		for _, key := range []string{"tools", "rounds", "calls"} {
			equal(t, key, strings.Trim(only(t, out.ofKind(kindTurn)).Attrs[key], "0123456789"), "")
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte("{\"a\":[1,-0.5e+3,true,null,{}],\n \"b\":\"\\u00e9\\ud83c\\udfbe\\n a long string\"}"))
	f.Add([]byte(`"\ud83d\u0041\\"`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if len(text) > maxJSONDepth {
			return
		}
		var d document
		root, ok := d.parse(append(bytes.Clone(text), '\n'))
		if equal(t, "valid", ok, json.Valid(text)); !ok {
			return
		}
		var compact bytes.Buffer
		_ = json.Compact(&compact, text)
		equal(t, "compact", string(root.appendCompact(nil)), compact.String())
		var decoded string
		if root.kind() == jsonString && utf8.Valid(text) && json.Unmarshal(text, &decoded) == nil {
			equal(t, "text", string(root.text()), decoded)
		}
	})
}

func FuzzMask(f *testing.F) {
	f.Add(`a\n` + fakeKey + ` https:\/\/u:p\\@h password='x' Bearer abc123 \u0073k-`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, document := range []string{text, `"` + text + `"`, marshal(marshal(text)), marshal([]string{text, text})} {
			if got := Mask([]byte(document)); json.Valid([]byte(document)) && !json.Valid(got) {
				t.Errorf("%s became %s", document, got)
			}
		}
		if got := Mask([]byte(text + "\n " + fakeKey)); bytes.HasSuffix(got, []byte(fakeHex)) {
			t.Errorf("the key is still in %q", got)
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, text := range []string{"2026-06-03T14:05:09.12+02:00", "3.6.2026, 2:05:09 PM", "1780495509.5"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at, problem := new(reader).parseTime([]byte(text))
		if want, err := time.Parse(time.RFC3339Nano, text); err == nil && problem == "" {
			equal(t, text, at.millis, want.UnixMilli())
		}
	})
}

func FuzzMoney(f *testing.F) {
	for _, text := range []string{"0.10", "1.23e-06", "$1.234,5"} {
		f.Add(text)
	}
	shape := regexp.MustCompile(`^-?(0|[1-9]\d{0,25})(\.\d{0,11}[1-9])?$`)
	f.Fuzz(func(t *testing.T, text string) {
		amount, _ := new(reader).money([]byte(text))
		if amount == nil {
			return
		}
		equal(t, "the shape of "+string(amount), shape.Match(amount), true)
		if exact, ok := new(big.Rat).SetString(text); ok {
			got, _ := new(big.Rat).SetString(string(amount))
			equal(t, text, strings.TrimPrefix(got.FloatString(moneyPlaces), "-"), strings.TrimPrefix(exact.FloatString(moneyPlaces), "-"))
		}
	})
}

func FuzzDecompress(f *testing.F) {
	f.Add(gzipped("text"))
	f.Add(zstandard("text"))
	f.Fuzz(func(t *testing.T, packed string) {
		plain, _ := Decompress(iotest.OneByteReader(strings.NewReader(packed)))
		defer plain.Close()
		got, err := io.ReadAll(io.LimitReader(plain, 1<<20))
		if !strings.HasPrefix(packed, gzipMagic) && !strings.HasPrefix(packed, zstdMagic) {
			equal(t, "passed on", []any{string(got), err}, []any{packed, nil})
		} else if err != nil && !errors.Is(err, errDamagedArchive) {
			t.Errorf("got %v", err)
		}
	})
}

func FuzzTetherRows(f *testing.F) {
	f.Add("s", "tool", "stage a "+fakeKey, `{"pipeline":{"stages":[{"id":"a"}]},"verify_commands":["lint"]}`, 1780495509.5)
	f.Fuzz(func(t *testing.T, id, role, text, object string, seconds float64) {
		row := Row{
			strings.Fields("id session_id parent_id role status goal content tool_cmd result tools_json sandbox_json created_at updated_at"),
			[]any{id, id, role, role, role, text, []byte(text), text, text, object, object, seconds, seconds},
		}
		out := &recorder{}
		store := NewTetherReader("db", []Row{row}, out)
		equal(t, "error", errors.Join(store.Created(row), store.Status(row), store.Turn(row)), nil)
		equal(t, "rows", len(out.events)+len(out.rejects), 3)
		for _, e := range out.events {
			if all := fmt.Sprint(e.Kind, e.Agent, e.Trace, e.Message, e.Attrs); !json.Valid([]byte(e.Raw)) || !utf8.ValidString(all) || strings.Contains(all, " "+fakeKey) {
				t.Errorf("bad event %+v", e)
			}
		}
	})
}

func FuzzNames(f *testing.F) {
	f.Add(`a\arbe-thread-` + threadID + "/Public.Threads_rows (1).csv")
	f.Fuzz(func(t *testing.T, name string) {
		equal(t, "the thread is in the name", strings.Contains(strings.ToLower(name), strings.ToLower(threadNamed(name))) || !utf8.ValidString(name), true)
		table := tableNamed(name)
		equal(t, "the table is known", table == "" || slices.Contains(tableNames, table), true)
	})
}
