package normalize

import (
	"bytes"
	"time"
)

// Records are dated from 2000-01-01 up to 2100-01-01.
const (
	earliestMillis = 946_684_800_000
	latestMillis   = 4_102_444_800_000
)

// clock holds what is known of how an input writes its times.
type clock struct {
	zone  *time.Location
	order string
}

// moment is a time that was read.
type moment struct {
	millis   int64
	fraction bool
}

// timeOf reads a timestamp or a Unix time. If it cannot, it rejects the record.
func (r *reader) timeOf(field string, text, raw []byte) (moment, bool) {
	at, problem := r.parseTime(text)
	switch {
	case problem == "":
		return at, true
	case len(text) == 0:
		r.reject("the record has no "+field, raw)
	case problem == ambiguousDate:
		r.fail(field+" "+quoted(text)+" "+problem, dateOrderRemedy)
	default:
		r.reject(field+" "+quoted(text)+" "+problem, raw)
	}
	return at, false
}

const (
	notATime        = "is not a date and time"
	outOfRange      = "is not between the years 2000 and 2100"
	ambiguousDate   = "may have the day or the month first"
	dateOrderRemedy = "say which with --date-order dmy or --date-order mdy"
)

// parseTime takes a time that states no zone to be in UTC, as servers write them.
func (r *reader) parseTime(text []byte) (at moment, problem string) {
	if ms, ok := unixMillis(text); ok {
		return checkRange(moment{ms, true})
	}
	s, rest, ok := parseStamp(bytes.TrimSpace(text))
	if !ok || len(rest) > 0 && (!s.zoned || !isZoneName(rest)) {
		return at, notATime
	}
	return r.resolve(s)
}

func (r *reader) resolve(s stamp) (at moment, problem string) {
	order, ok := r.clock.orderOf(s)
	if !ok {
		return at, ambiguousDate
	}
	zone := r.clock.zone
	if zone == nil {
		if zone = time.UTC; !s.zoned {
			r.note("times with no zone were read as UTC; if they are local, pass --tz")
		}
	}
	ms, ok := s.in(zone, order)
	if !ok {
		return at, notATime
	}
	return checkRange(moment{ms, s.fraction})
}

// orderOf settles which of a date's numbers is the day. One above 12 settles it
// for the rest of the input, which one program wrote.
func (c *clock) orderOf(s stamp) (order string, ok bool) {
	switch {
	case !s.eitherOrder || c.order != "" || s.day == s.month || min(s.day, s.month) > 12:
	case s.month > 12:
		c.order = dayFirst
	case s.day > 12:
		c.order = monthFirst
	default:
		return "", false
	}
	return c.order, true
}

func checkRange(at moment) (moment, string) {
	if at.millis < earliestMillis || at.millis >= latestMillis {
		return moment{}, outOfRange
	}
	return at, ""
}

// unixMillis reads a Unix time in any unit from seconds to nanoseconds. Within
// the years allowed, their ranges do not meet.
func unixMillis(text []byte) (int64, bool) {
	whole := runOf(text, isDigit)
	if whole == 13 && len(text) == 13 {
		return digitsValue(text), true
	}
	if whole == 0 || whole < len(text) && text[whole] != '.' {
		return 0, false
	}
	var room [48]byte
	plain, ok := appendDecimal(room[:0], text)
	if !ok {
		return 0, false
	}
	digits, fraction, _ := bytes.Cut(plain, []byte("."))
	switch n := len(digits); {
	case n <= 10:
		c := cursor{fraction}
		ms, places := c.number(3)
		for ; places < 3; places++ {
			ms *= 10
		}
		return digitsValue(digits)*1000 + int64(ms), true
	case n <= 13:
		return digitsValue(digits), true
	case n <= 16:
		return digitsValue(digits[:n-3]), true
	case n <= 19:
		return digitsValue(digits[:n-6]), true
	}
	return 0, true
}

func digitsValue(digits []byte) (n int64) {
	for _, c := range digits {
		n = n*10 + int64(c-'0')
	}
	return n
}
