package normalize

import (
	"bytes"
	"net/netip"
	"slices"
)

// longestAddress is an IPv6 address that ends in an IPv4 one, with room for a port.
const longestAddress = 52

func isAddressByte(c byte) bool { return isHex(c) || c == '.' || c == ':' }

// addressIn returns the IP address in a run of address bytes, which may also hold a port or a label's end.
func addressIn(run []byte) (from, to int) {
	isAddress := func(text []byte) bool {
		if bytes.Count(text, []byte(".")) != 3 && bytes.Count(text, []byte(":")) < 2 || !slices.ContainsFunc(text, isDigit) {
			return false
		}
		_, err := netip.ParseAddr(string(text))
		return err == nil
	}
	if run = bytes.TrimRight(run, "."); len(run) > longestAddress {
		return 0, 0
	} else if isAddress(run) {
		return 0, len(run)
	}
	for part := range bytes.SplitSeq(run, []byte(":")) {
		if isAddress(part) {
			return from, from + len(part)
		}
		from += len(part) + 1
	}
	return 0, 0
}

// appendAddresses adds the address that text starts with, or each in a list, past any quotes and brackets.
func appendAddresses(found [][]byte, text []byte) [][]byte {
	for len(found) < maxAddresses {
		text = text[runOf(text[:min(len(text), 16)], func(c byte) bool { return !isAlnum(c) }):]
		if hasPrefix(text, "for=") {
			text = text[len("for="):]
			continue
		}
		run := text[:runOf(text[:min(len(text), longestAddress+1)], isAddressByte)]
		from, to := addressIn(run)
		if from == to {
			break
		}
		if !slices.ContainsFunc(found, func(known []byte) bool { return bytes.Equal(known, run[from:to]) }) {
			found = append(found, run[from:to])
		}
		text = text[len(run):]
	}
	return found
}

// maskAddresses masks each IP address in text. JSON stays JSON, as only a string can hold one.
func maskAddresses(text []byte) []byte {
	s := splicer{text: text}
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && hasPrefix(text[i:], `\u`):
			i += len(`u0000`)
		case text[i] == '\\':
			i++
		case isHex(text[i]):
			run := text[i : i+runOf(text[i:], isAddressByte)]
			if len(run) >= len("1::1") {
				if from, to := addressIn(run); from < to {
					s.replace(i+from, i+to, masked)
				}
			}
			i += len(run) - 1
		}
	}
	return s.result()
}
