package output

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// unsafeRune reports whether a terminal would act on r, or reorder the text around it.
func unsafeRune(r rune) bool {
	return unicode.IsControl(r) || (r > 0x600 && (unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'))
}

// Line makes text safe for one line of a terminal, by spelling out its control characters.
func Line(text string) string { return escape(text, "") }

// Lines is Line, but keeps line breaks and tabs.
func Lines(text string) string { return escape(text, "\n\t") }

func escape(text, keep string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, unsafeRune) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case !unsafeRune(r) || strings.ContainsRune(keep, r):
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteString(`\t`)
		case r < 0x100:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// Markdown makes text safe within a line or table cell of Markdown: it forms
// no markup, HTML, link or mention.
func Markdown(text string) string {
	text = Line(text)
	var out strings.Builder
	for i, r := range text {
		inWord := i > 0 && i+1 < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i+1])
		autolink := (r == ':' && strings.HasPrefix(text[i:], "://")) || (r == '.' && strings.HasSuffix(strings.ToLower(text[max(0, i-3):i]), "www"))
		if strings.ContainsRune("\\`*[]<>|&~#@$", r) || (r == '_' && !inWord) || autolink {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func isAlphanumeric(c byte) bool {
	return c < unicode.MaxASCII && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)))
}

// TerminalWidth returns the width of w in cells, or 0 if it is no terminal.
func TerminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}
