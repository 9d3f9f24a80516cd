package normalize

import (
	"fmt"
	"slices"
	"time"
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

// inferClock works out the date order and zone from a tail's first invocation and its expiry.
func (r *reader) inferClock(first stamp, expires int64) {
	if first.eitherOrder && r.clock.order == "" && first.day != first.month {
		// The two readings of a date are at least 27 days apart.
		for _, order := range [...]string{dayFirst, monthFirst} {
			if ms, ok := first.in(time.UTC, order); ok && max(ms-expires, expires-ms) < (48*time.Hour).Milliseconds() {
				r.clock.order = order
				r.note(fmt.Sprintf("dates were read as %s, to agree with the tail's expiry time", order))
			}
		}
	}
	order, ordered := r.clock.orderOf(first)
	if local, ok := first.in(time.UTC, order); ok && ordered && r.in.Zone == nil && !first.zoned {
		r.inferZone(local, expires)
	}
}

// inferZone takes the first invocation to have come within an hour of the
// tail's start. Cloudflare grants a tail one hour or six, so that leaves two
// readings. The input's own age may rule one out, or this machine's zone pick
// one; failing both it is the hour, and the note names the other.
func (r *reader) inferZone(local, expires int64) {
	short, long := r.offsetsFitting(local, expires-time.Hour.Milliseconds()), r.offsetsFitting(local, expires-6*time.Hour.Milliseconds())
	all := slices.Concat(short, long)
	_, here := time.UnixMilli(expires).Zone()
	var minutes int
	switch {
	case slices.Contains(all, here/60):
		minutes = here / 60
	case len(short) == 1 || len(all) == 1:
		minutes = all[0]
	default:
		return
	}
	r.clock.zone = time.FixedZone(offsetName(minutes), minutes*60)
	text := "times were read as " + offsetName(minutes) + ", to agree with the tail's expiry time"
	for _, other := range all {
		if other != minutes {
			text += "; " + offsetName(other) + " would agree too"
		}
	}
	r.note(text + "; pass --tz if that is wrong")
}

// offsetsFitting lists the zones that put a local time in the hour after a
// tail's start, and not after the input was written.
func (r *reader) offsetsFitting(local, started int64) (fitting []int) {
	const minute, hour = 60_000, 3_600_000
	for _, minutes := range zoneOffsets {
		// An invocation may have begun just before the tail did.
		if at := local - int64(minutes)*minute; at >= started-minute && at < started+hour && at <= r.observed()+minute {
			fitting = append(fitting, minutes)
		}
	}
	return fitting
}

func offsetName(minutes int) string {
	return "UTC" + time.Unix(0, 0).In(time.FixedZone("", minutes*60)).Format("-07:00")
}
