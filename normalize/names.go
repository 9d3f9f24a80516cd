package normalize

import "strings"

const (
	maxNameBytes = 64
	// maxCached bounds each cache of names, whatever the input invents.
	maxCached = 4096
)

// nameCache makes a string of each distinct name once, so that events allocate nothing.
type nameCache map[string]string

func (c nameCache) get(name []byte, convert func(string) string) string {
	if converted, ok := c[string(name)]; ok {
		return converted
	}
	if len(name) > 2*maxNameBytes {
		return ""
	}
	if len(c) >= maxCached {
		clear(c)
	}
	key := string(name)
	c[key] = convert(key)
	return c[key]
}

// kindName returns name if it is fit to be a Kind, else "".
func kindName(name string) string {
	if name == "" || !isWord(name[0]) && name[0] != '$' || hasSecret([]byte(name)) {
		return ""
	}
	for i := range len(name) {
		if !isWord(name[i]) && strings.IndexByte(".-:/$", name[i]) < 0 {
			return ""
		}
	}
	return name
}

// attrKey returns name in snake_case if it is fit to be an attribute's key, else "".
func attrKey(name string) string {
	key := strings.NewReplacer(".", "_", "$", "").Replace(snake(name))
	if key == "" || len(key) > maxNameBytes || !isLetter(key[0]) || hasSecret([]byte(name)) {
		return ""
	}
	return key
}

// snake spells "Trace ID", "traceId" and "trace-id" alike. It keeps the dots
// and dollars of PostHog's columns.
func snake(name string) string {
	out := make([]byte, 0, len(name)+4)
	gap := false
	for i := range len(name) {
		c := name[i]
		if !isLetter(c) && !isDigit(c) && c != '.' && c != '$' {
			gap = true
			continue
		}
		if isUpper(c) {
			gap = gap || i > 0 && isLower(name[i-1])
			c += 'a' - 'A'
		}
		if gap && len(out) > 0 {
			out = append(out, '_')
		}
		out, gap = append(out, c), false
	}
	return string(out)
}

func snakeAll(names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = snake(name)
	}
	return out
}

// baseName is the last element of a path or URL, from any operating system.
func baseName(name string) string {
	return name[strings.LastIndexAny(name, `/\`)+1:]
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isSpace(c byte) bool  { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// runOf counts the bytes at the start of text that belong to a class.
func runOf(text []byte, class func(byte) bool) int {
	for i, c := range text {
		if !class(c) {
			return i
		}
	}
	return len(text)
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// isOneOf reports whether text is any of words, ignoring ASCII case.
func isOneOf(text []byte, words ...string) bool {
	for _, word := range words {
		if len(word) == len(text) && strings.EqualFold(word, string(text)) {
			return true
		}
	}
	return false
}

// camel spells trace_id as traceId.
func camel(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}
