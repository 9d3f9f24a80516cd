package output

import (
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Count spells a number with its noun, as in "1,024 files".
func Count[T int | int64 | uint32 | uint64](n T, noun string) string {
	if stem, ok := strings.CutSuffix(noun, "ly"); ok && n != 1 {
		noun = stem + "lies"
	} else if n != 1 {
		noun += "s"
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, noun)
}
