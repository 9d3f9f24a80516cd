package normalize

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"
)

// Masking is what the user hides beyond the known secrets, or keeps.
type Masking struct {
	// Patterns are regular expressions. If one has a group named "secret", only that is masked.
	Patterns []string `toml:"patterns"`
	// KeepClients keeps clients' IP addresses and location.
	KeepClients bool `toml:"keep_ip_and_location"`
}

// policy is a Masking, compiled.
type policy struct {
	patterns    []*regexp.Regexp
	keepClients bool
}

// inForce belongs to the process, so that no reader, log or error can be built without it.
var inForce atomic.Pointer[policy]

func init() { inForce.Store(&policy{}) }

// vitalTexts are what the views join and add up. A pattern that matches one would change their answers.
var vitalTexts = []string{
	"3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c", "2026-06-03T14:05:09.123Z", "2026-06-03 14:05:09.123456+00", "1780495509123", "0.000123456789", masked,
}

// Enforce checks m, and puts it in force for Mask and for every later Read.
func (m Masking) Enforce() error {
	p := &policy{keepClients: m.KeepClients}
	for i, source := range m.Patterns {
		// A pattern may spell out a secret, so errors give only its number.
		pattern, err := regexp.Compile(source)
		if err != nil {
			return fmt.Errorf("pattern %d is not a regular expression in Go's syntax, which has no lookaround or backreferences", i+1)
		}
		if at := slices.IndexFunc(vitalTexts, func(text string) bool { return len(matches(pattern, []byte(text))) > 0 }); at >= 0 {
			return fmt.Errorf("pattern %d matches in %s, and would spoil ids, times or amounts; narrow it, as with a prefix", i+1, vitalTexts[at])
		}
		p.patterns = append(p.patterns, pattern)
	}
	inForce.Store(p)
	return nil
}

// matches returns the start and end of each stretch of text that a pattern hides.
func matches(pattern *regexp.Regexp, text []byte) (found [][]int) {
	for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
		if group := pattern.SubexpIndex("secret"); group > 0 && match[2*group] >= 0 {
			match = match[2*group:]
		}
		if match[0] < match[1] {
			found = append(found, match)
		}
	}
	return found
}

// maskPatterns hides what the user's patterns match.
func maskPatterns(text []byte) []byte {
	if p := inForce.Load(); p.patterns != nil {
		return p.mask(text, 0)
	}
	return text
}

// mask matches each key and value of JSON on its own, decoded.
func (p *policy) mask(text []byte, depth int) []byte {
	if edited, isJSON := editJSON(text, depth, func(s *splicer, root value) {
		for i, n := range root.doc.nodes {
			if n.kind == jsonString || n.kind == jsonNumber {
				s.rewrite(value{root.doc, uint32(i)}, func(text []byte) []byte { return p.mask(text, depth+1) })
			}
		}
	}); isJSON {
		return edited
	}
	text = p.maskAsSeenIn(text, text)
	if bytes.IndexByte(text, '\\') >= 0 {
		// This may be a piece of JSON, as in a reject.
		text = p.maskAsSeenIn(text, unescapeView(text))
	}
	return text
}

// maskAsSeenIn searches a view, which is the text itself or its unescapeView.
func (p *policy) maskAsSeenIn(text, view []byte) []byte {
	var found [][]int
	for _, pattern := range p.patterns {
		found = append(found, matches(pattern, view)...)
	}
	slices.SortFunc(found, func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
	s, origin := splicer{text: text}, offsetWalker{text: text}
	for i := 0; i < len(found); {
		from, to := found[i][0], found[i][1]
		for i++; i < len(found) && found[i][0] < to; i++ {
			to = max(to, found[i][1])
		}
		if len(view) < len(text) {
			from, to = origin.of(from), origin.of(to)
		}
		s.replace(from, to, masked)
	}
	return s.result()
}
