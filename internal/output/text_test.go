package output

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestNoTextReachesATerminalAsControl(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text")
		encoded := appendJSONString(nil, text)
		for _, shown := range []string{Line(text), Markdown(text), string(encoded)} {
			if strings.ContainsFunc(shown, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
				t.Fatalf("%q", shown)
			}
		}
		var decoded string
		if err := json.Unmarshal(encoded, &decoded); err != nil || decoded != string([]rune(text)) {
			t.Fatalf("%s decodes as %q, %v", encoded, decoded, err)
		}
	})
}

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"no_api_key 日本語":                      "no_api_key 日本語",
		"_a_ *b* `c` ~d~ $e$":                 "\\_a\\_ \\*b\\* \\`c\\` \\~d\\~ \\$e\\$",
		"![x](y) <img> &amp; # |":             `!\[x\](y) \<img\> \&amp; \# \|`,
		"https://a.example www.a.example @me": `https\://a.example www\.a.example \@me`,
	} {
		if got := Markdown(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
