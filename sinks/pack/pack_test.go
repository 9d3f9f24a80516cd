package pack

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/klauspost/compress/s2"
	"pgregory.net/rapid"

	"rallylog/normalize"
)

func example() *Builder {
	var b Builder
	b.AddEvent(&normalize.Event{ID: normalize.ID{1}, Time: 1780477200000, Source: normalize.Stream, Kind: "chat", Level: "info", Thread: []byte("t"),
		Message: []byte("hi"), Raw: []byte("{}"), EntryID: []byte("e1"), Position: 2, Attrs: []normalize.Attr{{Key: "k", Value: []byte("v")}}})
	b.AddReject(&normalize.Reject{ID: normalize.ID{2}, Time: 1780477200000, Origin: "f:1", Reason: "why", Raw: []byte("{")})
	b.AddSpan(normalize.Span{Source: normalize.Ledger, Since: 1780477200000, Until: 1780477201000, How: "file"})
	return &b
}

func foldedExample() *Builder {
	b := example()
	b.AddEvent(&normalize.Event{ID: normalize.ID{3}, Time: 1780477200000, Source: normalize.Stream, Kind: "chat",
		Message: []byte("a \"long\"\nenough text"), Raw: []byte(`{"text":"a \"long\"\nenough text"}`)})
	return b
}

func seal(t interface{ Fatal(...any) }, b *Builder) []byte {
	data, err := b.Seal(nil)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A queue may hold packs across an upgrade, so these files must stay readable.
func TestReleasedVersionsStayReadable(t *testing.T) {
	for name, b := range map[string]*Builder{"version1": example(), "version2": foldedExample()} {
		released, err := os.ReadFile("testdata/" + name + ".pack")
		if err != nil {
			t.Fatal(err)
		}
		got, err := Decode(released)
		if err != nil {
			t.Fatal(err)
		}
		if want, _ := Decode(seal(t, b)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestANewerPackIsLeftAlone(t *testing.T) {
	data := seal(t, example())
	data[0]++
	if _, err := Decode(data); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestColumnsAreInTheNativeFormat(t *testing.T) {
	var b Builder
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.MapOf(rapid.String(), rapid.String()), 1, 20).Draw(t, "attrs")
		for _, attrs := range want {
			event := normalize.Event{Message: []byte(attrs[""])}
			for key, value := range attrs {
				event.Attrs = append(event.Attrs, normalize.Attr{Key: key, Value: []byte(value)})
			}
			b.AddEvent(&event)
		}
		p, err := Decode(seal(t, &b))
		if err != nil {
			t.Fatal(err)
		}
		defer p.Release()
		messages, attrs := new(proto.ColStr), proto.NewMap[string, string](new(proto.ColStr), new(proto.ColStr))
		for i, column := range EventTable.Columns {
			if into := map[string]proto.Column{"message": messages, "attrs": attrs}[column.Name]; into != nil {
				if err := into.DecodeColumn(proto.NewReader(bytes.NewReader(p.Events.Columns[i])), p.Events.Rows); err != nil {
					t.Fatal(err)
				}
			}
		}
		for i := range want {
			if !reflect.DeepEqual(attrs.Row(i), want[i]) || messages.Row(i) != want[i][""] {
				t.Fatalf("row %d is %q, %q", i, messages.Row(i), attrs.Row(i))
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	plain, _ := s2.Decode(nil, seal(f, example())[1:])
	f.Add(plain)
	f.Fuzz(func(t *testing.T, plain []byte) {
		p, err := Decode(append([]byte{Version}, s2.EncodeSnappy(nil, plain)...))
		if err == nil && p.Events.Rows > 0 && len(p.Events.Columns[0]) != 16*p.Events.Rows {
			t.Errorf("took %d bytes for %d ids", len(p.Events.Columns[0]), p.Events.Rows)
		}
	})
}
