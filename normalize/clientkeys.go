package normalize

import (
	"bytes"
	"strings"
)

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

// facts has each key in lower case, with only its letters and digits.
var facts = func() map[string]clientFact {
	byName := map[string]clientFact{}
	for fact, names := range map[clientFact]string{
		factAddress: `ip ipaddress clientip remoteip remoteaddr remoteaddress forwarded xforwardedfor xoriginalforwardedfor
			xrealip xclientip trueclientip flyclientip cfconnectingip cfconnectingipv6 cfpseudoipv4`,
		factLocation: "cf cfipcity cfipcountry cfipcontinent cfiplatitude cfiplongitude cfregion cfregioncode cfmetrocode cfpostalcode cftimezone",
		factPlace:    "city country continent latitude longitude region regioncode metrocode postalcode timezone asorganization",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = fact
		}
	}
	return byName
}()

// factOutlines marks the outline of each key in facts, which spares most others the lookup.
var factOutlines = func() (outlines [1 << 15]bool) {
	for name := range facts {
		outlines[outline([]byte(name))] = true
	}
	return outlines
}()

// outline packs a name's first byte and its last two, whatever their case.
func outline(name []byte) uint16 {
	return uint16(name[0]&31)<<10 | uint16(name[len(name)-2]&31)<<5 | uint16(name[len(name)-1]&31)
}

// factOf takes a key in any spelling, such as $ip, clientIp or X-Real-IP.
func factOf(key []byte) clientFact {
	if len(key) > 0 && key[0] == '$' {
		key = key[1:]
	}
	switch {
	case len(key) < 2:
		return noFact
	case hasPrefix(key, "geoip_") || hasPrefix(key, "initial_geoip_"):
		return factLocation
	case !factOutlines[outline(key)] || len(key) > maxNameBytes:
		return noFact
	}
	name := make([]byte, 0, maxNameBytes)
	for _, c := range key {
		if isAlnum(c) {
			name = append(name, c|0x20)
		}
	}
	return facts[string(name)]
}

// factOfPath judges a column such as properties.$ip by its last key.
func factOfPath(path []byte) clientFact { return factOf(path[bytes.LastIndexByte(path, '.')+1:]) }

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
			switch c {
			case '{':
				depth++
			case '}':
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
