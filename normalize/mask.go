package normalize

import (
	"bytes"
	"strconv"
	"strings"
)

const masked = "[masked]"

// Mask replaces the secrets in text with "[masked]", keeping the prefix that
// says what each was. It sees through JSON escapes, and valid JSON stays valid.
// Text with no secret is returned as it is, not copied. Text is never modified.
func Mask(text []byte) []byte {
	out, _ := mask(text)
	return out
}

func hasSecret(text []byte) bool {
	_, found := mask(text)
	return found
}

func mask(text []byte) (out []byte, found bool) {
	if _, end := nextPrefix(text, 0); end < 0 {
		return text, false
	}
	plain, offsets := unescapeView(text)
	copied := 0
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
		if offsets != nil {
			from, to = int(offsets[from]), int(offsets[to])
		}
		out = append(append(out, text[copied:from]...), masked...)
		copied = to
	}
	if out == nil {
		return text, false
	}
	return append(out, text[copied:]...), true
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

// unescapeView undoes JSON escapes at any depth of nesting, one byte for each,
// and gives the offset in text of each byte and of the end. Offsets are nil if
// there was nothing to undo.
func unescapeView(text []byte) (plain []byte, offsets []uint32) {
	if bytes.IndexByte(text, '\\') < 0 {
		return text, nil
	}
	plain, offsets = make([]byte, 0, len(text)), make([]uint32, 0, len(text)+1)
	for i := 0; i < len(text); {
		offsets = append(offsets, uint32(i))
		c, size := text[i], 1
		if c == '\\' {
			c, size = escapedByte(text[i:])
		}
		plain = append(plain, c)
		i += size
	}
	return plain, append(offsets, uint32(len(text)))
}

func escapedByte(text []byte) (c byte, size int) {
	n := runOf(text, func(c byte) bool { return c == '\\' })
	rest := text[n:]
	switch {
	case len(rest) == 0:
	case rest[0] == '/' || rest[0] == '"':
		return rest[0], n + 1
	case strings.IndexByte("nrtbf", rest[0]) >= 0 && (n%2 == 1 || !hasPrefix(rest, "fm") && !hasPrefix(rest, "npm_")):
		return '\n', n + 1
	case rest[0] == 'u' && len(rest) >= 5:
		if code, err := strconv.ParseUint(string(rest[1:5]), 16, 16); err == nil {
			return byte(min(code, 0x80)), n + 5
		}
	}
	return '\\', n
}

// prefixFilter finds where a rule's prefix may end, four bytes at a step, by
// the shift-or method. Byte k of an entry has one bit per group of rules, which
// is clear if the character may stand k places before the end of such a prefix.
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
	var state uint64
	i := 0
	for ; i+4 <= len(text); i += 4 {
		b := text[i : i+4 : i+4]
		// Each byte is looked up as the last of a prefix, then as one before the last, and so on.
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
	// A prefix that ends in the last three bytes leaves no room for a secret.
	return nil, -1
}

func ruleEnding(text []byte) *secretRule {
	last := text[len(text)-1]
	for i := range secretRules {
		rule := &secretRules[i]
		start := len(text) - len(rule.prefix)
		if rule.prefix[len(rule.prefix)-1] == last && start >= 0 && string(text[start:]) == rule.prefix {
			return rule
		}
	}
	return nil
}
