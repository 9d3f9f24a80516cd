package normalize

import (
	"bytes"
	"strconv"
	"strings"
)

const (
	masked     = "[masked]"
	maskedJSON = `"` + masked + `"`
)

// Mask replaces with "[masked]" what the user's patterns match, and the known
// secrets but for the prefix that says what each was. It sees through JSON escapes, and valid JSON stays valid.
// Text with no secret is returned as it is, not copied. Text is never modified.
func Mask(text []byte) []byte { return maskKnown(maskPatterns(text)) }

func hasSecret(text []byte) bool { return !bytes.Equal(Mask(text), text) }

func maskKnown(text []byte) []byte {
	if _, end := nextPrefix(text, 0); end < 0 {
		return text
	}
	plain := unescapeView(text)
	s, origin := splicer{text: text}, offsetWalker{text: text}
	for at := 0; ; {
		rule, end := nextPrefix(plain, at)
		if end < 0 {
			break
		}
		at = end
		if rule.secret == nil || rule.wordStart && !startsWord(plain[:end-len(rule.prefix)]) {
			continue
		}
		from, to := rule.secret(plain[end:])
		if from == to {
			continue
		}
		from, to = end+from, end+to
		at = to
		s.replace(origin.of(from), origin.of(to), masked)
	}
	return s.result()
}

// startsWord reports whether a word begins after before. A colour code or a
// percent escape ends in a letter or digit, yet is no part of the next word.
func startsWord(before []byte) bool {
	n := len(before)
	if n == 0 || !isAlnum(before[n-1]) || n >= 3 && before[n-3] == '%' {
		return true
	}
	return before[n-1] == 'm' && bytes.HasSuffix(bytes.TrimRight(before[:n-1], "0123456789;"), []byte("\x1b["))
}

// unescapeView undoes JSON escapes at any depth of nesting, leaving one byte for each.
func unescapeView(text []byte) []byte {
	i := bytes.IndexByte(text, '\\')
	if i < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for ; i >= 0; i = bytes.IndexByte(text, '\\') {
		c, size := escapedByte(text[i:])
		plain, text = append(append(plain, text[:i]...), c), text[i+size:]
	}
	return append(plain, text...)
}

// offsetWalker turns ascending offsets in the unescaped view into offsets in text.
type offsetWalker struct {
	text           []byte
	inView, inText int
}

func (w *offsetWalker) of(inView int) int {
	for ; w.inView < inView; w.inView++ {
		size := 1
		if w.text[w.inText] == '\\' {
			_, size = escapedByte(w.text[w.inText:])
		}
		w.inText += size
	}
	return w.inText
}

func escapedByte(text []byte) (c byte, size int) {
	n := runOf(text, func(c byte) bool { return c == '\\' })
	rest := text[n:]
	switch {
	case len(rest) == 0:
	case rest[0] == '/' || rest[0] == '"':
		return rest[0], n + 1
	case strings.IndexByte("nrtbf", rest[0]) >= 0:
		return '\n', n + 1
	case rest[0] == 'u' && len(rest) >= 5:
		if code, err := strconv.ParseUint(string(rest[1:5]), 16, 16); err == nil {
			return byte(min(code, 0x80)), n + 5
		}
	}
	return '\\', n
}

// prefixFilter finds where a rule's prefix may end, by the shift-or method. Byte
// k of an entry has one bit per group of rules, which is clear if the character
// may stand k places before the end of a prefix in that group.
var prefixFilter = buildPrefixFilter()

func buildPrefixFilter() (filter [256]uint64) {
	for c := range filter {
		filter[c] = 1<<32 - 1
	}
	groups := map[byte]int{}
	for _, rule := range secretRules {
		last := len(rule.prefix) - 1
		if _, ok := groups[rule.prefix[last]]; !ok {
			groups[rule.prefix[last]] = min(len(groups), 7)
		}
		for k := range 4 {
			bit := uint64(1) << (8*k + groups[rule.prefix[last]])
			for c := range filter {
				if k > last || rule.prefix[last-k] == byte(c) {
					filter[c] &^= bit
				}
			}
		}
	}
	return filter
}

// nextPrefix finds the first prefix of a rule in text[from:], and where it ends, or -1.
func nextPrefix(text []byte, from int) (rule *secretRule, end int) {
	text = text[from:]
	filter := &prefixFilter
	// No prefix ends within the first two bytes.
	state := uint64(0xffff) << 32
	i := 0
	for ; i+4 <= len(text); i += 4 {
		b := text[i : i+4 : i+4]
		state = state>>32 | filter[b[0]] | filter[b[1]]<<8 | filter[b[2]]<<16 | filter[b[3]]<<24
		if uint32(state) == 1<<32-1 {
			continue
		}
		for k := range 4 {
			if byte(state>>(8*k)) != 0xff {
				if rule := ruleEnding(text[:i+k+1]); rule != nil {
					return rule, from + i + k + 1
				}
			}
		}
	}
	for state >>= 24; i < len(text); i++ {
		if state = state>>8 | filter[text[i]]; byte(state) != 0xff {
			if rule := ruleEnding(text[:i+1]); rule != nil {
				return rule, from + i + 1
			}
		}
	}
	return nil, -1
}

var rulesByLastByte = func() (index [256][]*secretRule) {
	for i, rule := range secretRules {
		last := rule.prefix[len(rule.prefix)-1]
		index[last] = append(index[last], &secretRules[i])
	}
	return index
}()

func ruleEnding(text []byte) *secretRule {
	for _, rule := range rulesByLastByte[text[len(text)-1]] {
		if start := len(text) - len(rule.prefix); start >= 0 && string(text[start:]) == rule.prefix {
			return rule
		}
	}
	return nil
}
