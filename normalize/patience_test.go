package normalize

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestAnInputThatYieldsNothingMoreIsGivenUp(t *testing.T) {
	const indented = " y\n"
	for unit, limit := range map[string]string{"a": "1 GB", "[": "1 GB", `{"a":`: "1 GB", "x\n": "250,000 lines", indented: "250,000 lines"} {
		tally, err := Read(io.MultiReader(strings.NewReader(chat("a", 0)+"\n"), &endless{text: strings.Repeat(unit, chunkBytes)}), inThread, discard{})
		contains(t, fmt.Sprint(err), "no readable record in the "+limit)
		equal(t, "events", tally.Events[Stream], 1)
	}
}

func TestNestingLimit(t *testing.T) {
	nested := func(depth int) string {
		return entry("deep", 0, `{"type":"chat","x":`+strings.Repeat(`{"a":`, depth-2)+"1"+strings.Repeat("}", depth-2)+"}") + "\n"
	}
	equal(t, "at the limit", len(read(t, nested(maxJSONDepth), inThread).events), 1)
	for _, depth := range []int{maxJSONDepth + 1, 1_000_000} {
		out := readLoosely(t, chat("a", 0)+"\n"+nested(depth)+chat("b", 0), inThread)
		equal(t, "past it", []any{len(out.events), only(t, out.rejects).Reason}, []any{2, tooComplex})
	}
	_, err := tryRead(strings.NewReader(nested(maxJSONDepth+1)), inThread)
	contains(t, fmt.Sprint(err), tooComplex, "split it")
}

func TestRecordsOfTooManyParts(t *testing.T) {
	for text, reason := range map[string]string{
		`{"eventTimestamp":1780495509000,"logs":[` + strings.Repeat("{},", maxInvocationLines) + "{}]}": "over 100,000 lines",
		"created_at,cost_usd\n1" + strings.Repeat(",", maxJSONValues+1) + "\n":                          "over 4 million values",
	} {
		contains(t, only(t, readLoosely(t, text, Input{}).rejects).Reason, reason)
	}
}
