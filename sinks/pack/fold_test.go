package pack

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func folded(raw, message []byte) []byte {
	var column []byte
	appendFolded(&column, raw, message)
	return takeText(&column)
}

func TestAQuotedMessageIsStoredOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		message := rapid.StringOfN(rapid.RuneFrom([]rune("ab é"+special)), shortestFold, 60, -1).Draw(t, "message")
		raw, _ := json.Marshal(map[string]string{"text": message})
		got := folded(raw, []byte(message))
		if len(got) != len(`{"text":""}`)+1 || !bytes.Equal(unfold(got, []byte(message)), raw) {
			t.Fatalf("%s became %q", raw, got)
		}
	})
}

func FuzzFold(f *testing.F) {
	f.Add([]byte(`{"a":"0123456789abcdef\n","b":"0123456789abcdef\\n"}`), []byte(`0123456789abcdef\n`))
	f.Add([]byte(`0123456789abcdef\`), []byte("0123456789abcdef\t"))
	f.Fuzz(func(t *testing.T, raw, message []byte) {
		if got := unfold(folded(raw, message), message); utf8.Valid(raw) && !bytes.Equal(got, raw) {
			t.Errorf("%q came back as %q", raw, got)
		}
	})
}
