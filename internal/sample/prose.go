package sample

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
)

const (
	vocabularySize = 50_000
	// zipfShift flattens the head of the word ranks, as in English (Zipf-Mandelbrot).
	zipfShift = 1.7
	// commonWords are too short and plain to name anything in code.
	commonWords = 110
	// longestText is where agents' tools cut their output.
	longestText = 50_000
)

// vocabulary is by rank: real words, then ever longer made-up ones.
var vocabulary = sync.OnceValue(func() []string {
	all := strings.Fields(`the to a and of is in it that for I you this with on not be are as we if can was but have or from so at by an will
		all now no when which there has should one then out up do its they only also what into just after before like new some more any here
		each because still need would does let's I'll it's don't how same other than two first both me use see been get about could them
		your these where make way may looks again since while want try next why yet over last run set add`)
	all = append(all, words...)
	all = append(all, strings.Fields(`file error code function user data config server value change check line name type update issue message
		service version path query table client result list call log state field return string key time status thread output package
		module handler context event method command environment default option missing already instead without working running returns
		session account invoice customer payment endpoint header payload parser buffer stream socket cluster container image volume
		permission connection transaction dependency validation component interface parameter argument exception performance`)...)
	random := rand.New(rand.NewPCG(0, 0))
	onsets := strings.Fields("b c c d d f g h l l m m n p p r r s s t t t v w br ch cl cr fl gr pl pr sh sp st th tr qu")
	vowels := strings.Fields("a a a e e e e i i i o o u ea ou ai er or ar an en in on al")
	endings := append(make([]string, 8), strings.Fields("s s ed ed ing ing er ly tion ment able al ive t d n ck ss")...)
	for rank := len(all); rank < vocabularySize; rank++ {
		var word strings.Builder
		for range 1 + (int(math.Log10(float64(rank)))+random.IntN(3))/4 {
			word.WriteString(onsets[random.IntN(len(onsets))] + vowels[random.IntN(len(vowels))])
		}
		all = append(all, word.String()+endings[random.IntN(len(endings))])
	}
	return all
})

// Templates, in which a writer replaces each % and letter. See writer.fill.
var (
	sentences = []string{"%S. ", "%S. ", "%S. ", "%S, %s. ", "%S, %s.\n\n", "%S? ", "%S `%i` %s. ", "%S in `%p`. ", "%S %n %w. ",
		"\n- **%W %w**: %s\n", "%S — %s. ", "%S (%s). ", "%S: https://git.example/%m/%m/pull/%n ", "%S %x. "}
	codeLines = []string{"import { %i, %I } from '../%m/%m'\n", "export async function %i(%m: %I, %i: string): Promise<%I> {\n",
		"  const %i = await %m.%i(%m, { %i: %n })\n", "  const { %m, %i } = %i(%m.%m)\n", "  if (!%m.%i || %i.length === 0) {\n",
		"    throw new Error(`%S: ${%i}`)\n", "    return %m.map((%m) => %i(%m))\n", "  }\n", "  }\n", "}\n\n", "  // %S.\n",
		"  for (const %m of this.%i) {\n", "    %i: \"%m\",\n", "    expect(%i.%m).toEqual(%n)\n", "  return %i\n"}
	toolOutputs = [][]string{codeLines, codeLines, codeLines, sentences, sentences,
		{"%p:%n:  const %i = %i(%m)\n", "%p:%n:    %i: %I,\n", "%p:%n:// %S\n"},
		{" ✓ %p > %s (%nms)\n", " ✓ %p (%n tests) %nms\n", " FAIL %p > %s\n    at %i (/workspace/%p:%n:%n)\n"},
		{"%x %S (#%n)\n", " %p | %n ++--\n", "-rw-r--r-- 1 agent agent %n %p\n"},
		{`{"id":"%u","name":"%w %w","%m_count":%n,"status":"%w","updated_at":"%t"},` + "\n"},
		{"%t INFO %m: %s request_id=%u duration=%nms\n", "%t WARN %m: %s attempt=%n\n", "%t INFO GET /api/%m/%n 200 %nms\n"}}
)

// writer makes up text that is about as varied, and compresses about as well, as people's and programs'.
type writer struct {
	*rand.Rand
	vocabulary []string
	text       []byte
	// last is the rank of the last word.
	last int
	// names were used lately, and are likely to be used again.
	names [32]int
}

// rank is from 0 to below n, by Zipf's law.
func (w *writer) rank(n int) int {
	return min(n-1, int(zipfShift*math.Exp(w.Float64()*math.Log1p(float64(n)/zipfShift))-zipfShift))
}

// length is log-normal: most are near the median, and a few are a hundred times as long.
func (w *writer) length(median, spread float64) int {
	return min(longestText, 1+int(median*math.Exp(spread*w.NormFloat64())))
}

// write returns whole templates, filled in, until they have that many bytes.
func (w *writer) write(templates []string, length int) string {
	for w.text = w.text[:0]; len(w.text) < length; {
		w.fill(templates[w.IntN(len(templates))])
	}
	return strings.TrimSpace(string(w.text))
}

func (w *writer) one(template string) string { return w.write([]string{template}, 1) }

// fill knows w for a word, s for a clause, m for a name, i for an identifier, p for a path, n for a number,
// x for a short hash, u for a UUID and t for a time. A capital letter starts the text with one.
func (w *writer) fill(template string) {
	for {
		plain, rest, found := strings.Cut(template, "%")
		if w.text = append(w.text, plain...); !found {
			return
		}
		const lowerCase = 'a' - 'A'
		start := len(w.text)
		w.expand(rest[0] | lowerCase)
		if rest[0] < 'a' {
			w.text[start] &^= lowerCase
		}
		template = rest[1:]
	}
}

func (w *writer) expand(verb byte) {
	switch verb {
	case 'w':
		w.word()
	case 's':
		for range 3 + w.IntN(9) {
			w.word()
			w.text = append(w.text, ' ')
		}
		w.word()
	case 'm':
		name := &w.names[w.IntN(len(w.names))]
		if *name == 0 || w.IntN(4) == 0 {
			*name = commonWords + w.rank(vocabularySize/5)
		}
		w.text = append(w.text, w.vocabulary[*name]...)
	case 'i':
		w.fill("%m%M")
	case 'p':
		w.fill([]string{"src/%m/%i.ts", "packages/%m/src/%m.ts", "apps/www/src/lib/%m/%m.test.ts", "docs/%m-%m.md"}[w.IntN(4)])
	case 'n':
		w.text = strconv.AppendInt(w.text, int64(w.length(60, 1.6)), 10)
	case 'x':
		w.hex(4)
	case 'u':
		for _, bytes := range []int{4, 2, 2, 2} {
			w.hex(bytes)
			w.text = append(w.text, '-')
		}
		w.hex(6)
	case 't':
		w.text = Start.Add(-randomDuration(w.Rand, day)).AppendFormat(w.text, "2006-01-02T15:04:05.000Z")
	}
}

// word is often one of the few that usually follow the last, so that phrases recur.
func (w *writer) word() {
	if w.IntN(3) == 0 {
		w.last = (w.last*7919 + w.IntN(3)*31 + 1) % (commonWords + w.last)
	} else {
		w.last = w.rank(vocabularySize)
	}
	w.last %= vocabularySize
	w.text = append(w.text, w.vocabulary[w.last]...)
}

func (w *writer) hex(bytes int) {
	for range bytes {
		w.text = hex.AppendEncode(w.text, []byte{byte(w.Uint32())})
	}
}
