package normalize

import (
	"bytes"
	"fmt"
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

const (
	// A tail's first invocation starts within its life of an hour, or just before.
	tailLife  = time.Hour
	tailGrace = time.Minute
)

// zoneOffsets are those in use, in minutes east of UTC.
var zoneOffsets = func() []int {
	offsets := []int{-570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825}
	for hours := -11; hours <= 14; hours++ {
		offsets = append(offsets, hours*60)
	}
	return offsets
}()

// localTime reads a time that wrangler printed in the viewer's zone and locale.
func (r *reader) localTime(s stamp, text, raw []byte) (int64, bool) {
	if expires := r.pretty.expires; expires != 0 {
		r.pretty.expires = 0
		r.inferClock(s, expires)
	}
	_, ordered := r.clock.orderOf(s)
	zoned := s.zoned || r.clock.zone != nil
	const zoneRemedy = "name the zone of the terminal that printed it with --tz, as in --tz Europe/Amsterdam or --tz UTC"
	switch {
	case !zoned && !ordered:
		r.fail("the time "+quoted(text)+" has no zone, and "+ambiguousDate, zoneRemedy+", and pass --date-order dmy or --date-order mdy")
	case !zoned:
		r.fail("the time "+quoted(text)+" has no zone", zoneRemedy)
	default:
		at, ok := r.timeOf("the time", text, raw)
		return wholeSecond(at.millis), ok
	}
	return 0, false
}

// inferClock finds the date order and zone that put a tail's first invocation
// within the tail's life. It takes each only if no other would do so.
func (r *reader) inferClock(first stamp, expires int64) {
	if first.eitherOrder && r.clock.order == "" && first.day != first.month {
		near := func(order string) bool {
			ms, ok := first.in(time.UTC, order)
			return ok && max(ms-expires, expires-ms) < (24*time.Hour).Milliseconds()
		}
		for _, order := range [...]string{dayFirst, monthFirst} {
			if near(order) {
				r.clock.order = order
				r.note(fmt.Sprintf("dates were read as %s, to agree with the tail's expiry time", order))
			}
		}
	}
	order, ordered := r.clock.orderOf(first)
	local, ok := first.in(time.UTC, order)
	if r.in.Zone != nil || first.zoned || !ordered || !ok {
		return
	}
	var fitting []int
	for _, minutes := range zoneOffsets {
		left := time.Duration(expires-local)*time.Millisecond + time.Duration(minutes)*time.Minute
		if left > 0 && left <= tailLife+tailGrace {
			fitting = append(fitting, minutes)
		}
	}
	if len(fitting) == 1 {
		name := "UTC" + time.UnixMilli(expires).In(time.FixedZone("", fitting[0]*60)).Format("-07:00")
		r.clock.zone = time.FixedZone(name, fitting[0]*60)
		r.note("times were read as " + name + ", taking the tail to have begun an hour before its expiry; if that is wrong, pass --tz")
	}
}
