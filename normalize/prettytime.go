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
	zoneRemedy := "name the zone of the terminal that printed it with --tz, as in --tz Europe/Amsterdam or --tz UTC"
	if likely := r.pretty.likelyZone; likely != "" {
		zoneRemedy += " (" + likely + " fits if this request came as the tail began)"
	}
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

// inferZone sets the zone only where the evidence leaves one. The first
// invocation may come at any time in a tail's life, so several zones usually fit.
func (r *reader) inferZone(local, expires int64) {
	const (
		minute   = 60_000
		tailLife = 6 * 60 * minute
		// No two zones are closer than this.
		zoneStep = 15 * minute
	)
	started, observed := expires-tailLife, r.observed()
	_, here := time.UnixMilli(started).Zone()
	var fitting []int
	for _, minutes := range zoneOffsets {
		// An invocation may have begun just before the tail did.
		at := local - int64(minutes)*minute
		if at < started-minute || at > min(expires, observed)+minute {
			continue
		}
		// This machine's zone counts if it agrees with the tail's start, or with the clock.
		if minutes*60 == here && (at < started+zoneStep-minute || r.isPipe() && at > observed-2*minute) {
			fitting = []int{minutes}
			break
		}
		fitting = append(fitting, minutes)
	}
	if len(fitting) == 1 {
		name := offsetName(fitting[0])
		r.clock.zone = time.FixedZone(name, fitting[0]*60)
		r.note("times were read as UTC" + name + ", to agree with the tail's expiry time; pass --tz if that is wrong")
	} else if len(fitting) > 1 {
		r.pretty.likelyZone = offsetName(slices.Max(fitting))
	}
}

func offsetName(minutes int) string {
	return time.Unix(0, 0).In(time.FixedZone("", minutes*60)).Format("-07:00")
}
