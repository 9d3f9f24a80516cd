package normalize

import (
	"bytes"
	"regexp"
	"time"
)

const expiryBanner = "Successfully created tail, expires at "

// bannerLine matches what wrangler and fly say about themselves.
var bannerLine = regexp.MustCompile(`^\s*(?:` +
	`⛅\x{FE0F}?\s+wrangler \d.*|Connected to .*, waiting for logs\.\.\.|🪵\s+Logs were written to .*|` +
	`No deployment specified\. Using latest deployment.*|Waiting for logs\.\.\.|Stopping tail\.\.\.|` +
	`Cloudflare collects anonymous telemetry.*|Proxy environment variables detected.*|\^C)\s*$`)

// banner reports whether a line is one that holds no record and is no fault.
func (r *reader) banner(line []byte) bool {
	if when, ok := bytes.CutPrefix(line, []byte(expiryBanner)); ok {
		r.closePretty()
		if s, _, ok := parseStamp(when); ok && s.zoned && !s.eitherOrder {
			r.pretty.expires, _ = s.in(time.UTC, "")
		}
		return true
	}
	if len(line) == 0 || isDigit(line[0]) || hasPrefix(line, "  (") {
		return false
	}
	if bannerLine.Match(line) {
		r.closePretty()
		return true
	}
	// The version banner is underlined.
	return !r.pretty.open && len(bytes.Trim(line, "─-")) == 0
}
