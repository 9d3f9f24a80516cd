package normalize

import "bytes"

// clientFact is what the value of a key tells of a client.
type clientFact uint8

const (
	noFact clientFact = iota
	factAddress
	factLocation
	// factPlace is a plain word such as "city". It is a client's only in
	// Cloudflare's description of a request, which has a "colo".
	factPlace
)

// factOf takes a key in any spelling, alone or at the end of a dotted path.
func factOf(key []byte) clientFact {
	var room [48]byte
	name := room[:0]
	for _, c := range key {
		if c == '.' {
			name = room[:0]
		} else if isAlnum(c) && len(name) < len(room) {
			name = append(name, c|0x20)
		}
	}
	switch string(name) {
	case "ip", "ipaddress", "clientip", "remoteip", "remoteaddr", "remoteaddress", "forwarded", "xforwardedfor", "xoriginalforwardedfor",
		"xrealip", "xclientip", "trueclientip", "flyclientip", "cfconnectingip", "cfconnectingipv6", "cfpseudoipv4":
		return factAddress
	case "cf", "cfipcity", "cfipcountry", "cfipcontinent", "cfiplatitude", "cfiplongitude",
		"cfregion", "cfregioncode", "cfmetrocode", "cfpostalcode", "cftimezone":
		return factLocation
	case "city", "country", "continent", "latitude", "longitude", "region", "regioncode", "metrocode", "postalcode", "timezone", "asorganization":
		return factPlace
	}
	if hasPrefix(name, "geoip") || hasPrefix(name, "initialgeoip") {
		return factLocation
	}
	return noFact
}

// factOpeners are the first bytes of the names that factOf knows, which spares it many keys.
var factOpeners = func() (openers [256]bool) {
	for _, c := range []byte("acfgilmprtxACFGILMPRTX$_-") {
		openers[c] = true
	}
	return openers
}()

var inKey = func() (class [256]bool) {
	for c := range class {
		class[c] = isKeyByte(byte(c)) || c == '$'
	}
	return class
}()

// clientField is a key in any text: JSON at any depth of escaping, an object as Node prints it, a header, or a pair.
type clientField struct {
	fact clientFact
	// quote is what closed the key, with its escapes.
	quote []byte
	// value is where the value starts.
	value int
}

// nextClientField finds the first such key that a separator in text[from:] follows.
func nextClientField(text []byte, from int, separator byte) (clientField, bool) {
	for {
		n := bytes.IndexByte(text[from:], separator)
		if n < 0 {
			return clientField{}, false
		}
		closed := from + n
		if from += n + 1; closed > 0 && text[closed-1] == ' ' {
			closed--
		}
		end := closed
		for end > 0 && isQuoting(text[end-1]) {
			end--
		}
		start := end
		for start > 0 && inKey[text[start-1]] {
			start--
		}
		if start > 0 && text[start-1] == '\\' && start < end {
			start++ // The key follows an escaped line end.
		}
		if start == end || !factOpeners[text[start]] {
			continue
		}
		if fact := factOf(text[start:end]); fact != noFact {
			value := from + runOf(text[from:], func(c byte) bool { return c == ' ' || c == '>' })
			return clientField{fact, text[end:closed], value}, true
		}
	}
}

func isQuoting(c byte) bool { return c == '"' || c == '\\' || c == '\'' }

// extent finds the value in text that is not JSON. One that never closes runs to the end.
func (f clientField) extent(text []byte, separator byte) (from, to int) {
	rest := text[f.value:]
	quote := f.quote
	if len(quote) == 0 || !bytes.HasPrefix(rest, quote) {
		quote = rest[:runOf(rest, isQuoting)]
	}
	switch {
	case len(quote) > 0:
		content, _, _ := bytes.Cut(rest[len(quote):], quote)
		return f.value + len(quote), f.value + len(quote) + len(content)
	case hasPrefix(rest, masked):
		return f.value, f.value
	case hasPrefix(rest, "{"):
		depth := 0
		for i, c := range rest {
			if c == '{' {
				depth++
			} else if c == '}' {
				if depth--; depth == 0 {
					return f.value, f.value + i + 1
				}
			}
		}
		return f.value, len(text)
	}
	return f.value, f.value + runOf(rest, func(c byte) bool {
		return c != ',' && c != '}' && c != '\n' && (separator == ':' || c != ' ' && c != '&')
	})
}
