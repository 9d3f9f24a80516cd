package normalize

import (
	"bytes"
	"slices"

	"github.com/charmbracelet/x/ansi"
)

const (
	kindLog  = "log"
	kindGate = "dispatch.gate"
	kindTurn = "dispatch.turn"
)

func stripANSI(text []byte) []byte {
	if bytes.IndexByte(text, ansi.ESC) < 0 {
		return text
	}
	return []byte(ansi.Strip(string(text)))
}

// describeLine fills in a log line's kind, attributes and ids from its Message.
func (r *reader) describeLine(e *Event) {
	// A pattern may need the key beside a value, and an attribute has the value alone.
	message := maskPatterns(e.Message)
	tag, text := r.cutTag(message)
	r.addPairs(e, text)
	keys := &r.names.log
	e.Trace, e.Thread, e.Agent = statedID(e.attr(keys.trace...)), statedID(e.attr(keys.thread...)), statedID(e.attr(keys.agent...))
	switch worker := e.Source == Wrangler; {
	case worker && slices.Contains(r.names.gateTags, tag):
		r.describeGate(e, message, text)
	case worker && slices.Contains(r.names.turnTags, tag):
		r.describeTurn(e, text)
	case tag == "" || slices.Contains(reservedKinds, tag):
		e.Kind = kindLog
	default:
		e.Kind = tag
	}
	e.Thread = bytes.TrimPrefix(e.Thread, []byte(streamPrefix))
}

// reservedKinds promise attributes that a line with such a tag would not have.
var reservedKinds = []string{kindInvocation, kindException, kindSampling, kindCharge, kindGate, kindTurn}

func (r *reader) cutTag(message []byte) (tag string, rest []byte) {
	text := message[runOf(message, isSpace):]
	if len(text) < 3 || text[0] != '[' || !isLetter(text[1]) {
		return "", message
	}
	end := bytes.IndexByte(text[:min(len(text), maxNameBytes)], ']')
	if end < 0 {
		return "", message
	}
	if tag = r.kinds.get(text[1:end], kindName); tag == "" {
		return "", message
	}
	return tag, text[end+1:]
}

// statedID drops the words that stand in for an id that is missing.
func statedID(id []byte) []byte {
	if len(id) > 2*maxNameBytes || isOneOf(id, "undefined", "null", "none", "unknown", "n/a", "-", "?", "REDACTED") ||
		hasPrefix(id, "{") || hasPrefix(id, "[") {
		return nil
	}
	return id
}

func (r *reader) describeGate(e *Event, message, text []byte) {
	e.Kind = kindGate
	stated := e.attr(r.names.log.verdict...)
	e.set("bot", r.botOf(e, text))
	if pattern := r.names.gate; pattern != nil {
		for i, group := range pattern.FindSubmatch(message) {
			switch key := attrKey(pattern.SubexpNames()[i]); {
			case key == "" || len(group) == 0:
			case key == "verdict":
				stated = group
			case key == "trace":
				e.Trace = group
			case key == "thread":
				e.Thread = group
			default:
				e.set(key, group)
			}
		}
	}

	verdict, word := "unknown", bytes.TrimRight(stated, ".!")
	yes, no := isOneOf(word, r.names.yes...), isOneOf(word, r.names.no...)
	if stated == nil {
		yes, no = hasWord(text, "YES"), hasWord(text, "NO")
	}
	switch {
	case yes && !no:
		verdict = "yes"
	case no && !yes:
		verdict = "no"
	default:
		e.set("verdict_text", stated)
	}
	e.set("verdict", r.keep(verdict))
}

func hasWord(text []byte, word string) bool {
	for i := range text {
		end := i + len(word)
		if hasPrefix(text[i:], word) && (i == 0 || !isNameByte(text[i-1]) && text[i-1] != '@') &&
			(end == len(text) || !isNameByte(text[end])) {
			return true
		}
	}
	return false
}

// isNameByte is true of what a handle is made of, in any alphabet.
func isNameByte(c byte) bool { return isKeyByte(c) || c >= 0x80 }

func (r *reader) botOf(e *Event, text []byte) []byte {
	if bot := e.attr(r.names.log.bot...); bot != nil {
		return bytes.TrimPrefix(bot, []byte("@"))
	}
	for i, c := range text {
		if c == '@' && (i == 0 || !isNameByte(text[i-1])) {
			if n := runOf(text[i+1:], isNameByte); n > 0 {
				return text[i+1 : i+1+n]
			}
		}
	}
	return nil
}

func (r *reader) describeTurn(e *Event, text []byte) {
	e.Kind = kindTurn
	e.set("bot", r.botOf(e, text))
	keys := &r.names.log
	r.setCount(e, "tools", "tools_list", e.attr(keys.tools...))
	r.setCount(e, "rounds", "rounds_list", e.attr(keys.rounds...))
	r.setCount(e, "calls", "calls_list", e.attr(keys.calls...))
}

// setCount stores a value that may be a count, or a list of what was counted.
func (r *reader) setCount(e *Event, key, listKey string, text []byte) {
	digits := runOf(text, isDigit)
	switch {
	case digits == len(text):
		e.set(key, r.wholeNumber(text))
		return
	case digits > 0 && !isNameByte(text[digits]) && text[digits] != ',':
		// As in 2/8, or 2(search,read).
		e.set(key, r.wholeNumber(text[:digits]))
	case isOneOf(text, "none", "(none)", "-"):
		e.set(key, r.keepNumber(0))
		return
	case isOneOf(text, "undefined", "null", "NaN", "?", "[Array]", "[Object]"):
		e.set(key, nil)
		return
	default:
		e.set(key, r.keepNumber(countItems(text)))
	}
	e.set(listKey, text)
}

func countItems(list []byte) (n int64) {
	if closer := closerOf(list[0]); closer != 0 {
		list = bytes.TrimSuffix(list[1:], []byte{closer})
	}
	for len(list) > 0 {
		size := valueSize(list, func(c byte) bool { return c == ',' || c == '|' })
		if len(bytes.TrimSpace(list[:size])) > 0 {
			n++
		}
		list = list[min(size+1, len(list)):]
	}
	return n
}
