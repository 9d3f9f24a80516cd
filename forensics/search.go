package forensics

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"rallylog/sinks/clickhouse"
)

// Search finds the events that hold every word of Text, in any case.
type Search struct {
	Text string
	// Partial also matches inside words, without the index.
	Partial                     bool
	Source, Kind, Level, Thread string
	Since, Until                time.Time
	Limit                       uint32
}

// Search returns the latest hits first.
func (in Investigator) Search(ctx context.Context, s Search) ([]Event, error) {
	words := strings.Fields(s.Text)
	if len(words) == 0 {
		return nil, errors.New("there is nothing to search for")
	}
	thread, err := in.Complete(ctx, "thread", s.Thread)
	if err != nil {
		return nil, err
	}
	tokens := []string{}
	if !s.Partial {
		tokens = indexTokens(s.Text)
	}
	return in.events(ctx, "search", clickhouse.Params{"tokens": tokens, "words": words, "source": s.Source, "kind": s.Kind,
		"level": s.Level, "thread": thread, "since": s.Since, "until": s.Until, "limit": s.Limit})
}

// indexTokens splits as the index does, but leaves out all that is not ASCII:
// the index neither folds its case nor finds its words.
func indexTokens(text string) []string {
	tokens := []string{}
	for _, token := range strings.FieldsFunc(text, func(r rune) bool { return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !strings.ContainsFunc(token, func(r rune) bool { return r > unicode.MaxASCII }) {
			tokens = append(tokens, strings.ToLower(token))
		}
	}
	return tokens
}

// Excerpt returns about width characters of the event's text, around the first word sought.
func (s Search) Excerpt(e Event, width int) string {
	fold := func(text string) string { return strings.Map(unicode.ToLower, text) }
	text, word := e.Text(), fold(strings.Fields(s.Text)[0])
	if !strings.Contains(fold(text), word) && strings.Contains(fold(e.Message), word) {
		text = e.Message
	}
	before, _, found := strings.Cut(fold(text), word)
	runes, from := []rune(text), 0
	if found && len(runes) > width {
		from = max(0, len([]rune(before))-width/4)
	}
	to := min(len(runes), from+width)
	return unless(from == 0, "…") + string(runes[from:to]) + unless(to == len(runes), "…")
}
