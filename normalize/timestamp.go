package normalize

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

// stamp is a date and time as it was written.
type stamp struct {
	year, month, day             int
	hour, minute, second, millis int
	fraction                     bool
	// eitherOrder is set if month and day are only the first and second numbers written.
	eitherOrder bool
	zoned       bool
	// offset is in seconds east of UTC.
	offset int
}

// in returns the Unix milliseconds of a stamp, read in zone if it states none.
func (s stamp) in(zone *time.Location, order string) (ms int64, ok bool) {
	if s.eitherOrder && order == dayFirst {
		s.month, s.day = s.day, s.month
	}
	if s.zoned {
		zone = time.UTC
	}
	if s.month < 1 || s.month > 12 || s.day < 1 || s.day > 28 && s.day > daysIn(s.year, s.month) {
		return 0, false
	}
	t := time.Date(s.year, time.Month(s.month), s.day, s.hour, s.minute, s.second, 0, zone)
	return (t.Unix()-int64(s.offset))*1000 + int64(s.millis), true
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

// cursor walks through a short text.
type cursor struct{ rest []byte }

// number takes up to most digits.
func (c *cursor) number(most int) (n, digits int) {
	for digits < most && digits < len(c.rest) && isDigit(c.rest[digits]) {
		n = n*10 + int(c.rest[digits]-'0')
		digits++
	}
	c.rest = c.rest[digits:]
	return n, digits
}

// take takes one byte, if it is among any.
func (c *cursor) take(anyOf string) byte {
	for i := 0; i < len(anyOf) && len(c.rest) > 0; i++ {
		if c.rest[0] == anyOf[i] {
			c.rest = c.rest[1:]
			return anyOf[i]
		}
	}
	return 0
}

// word takes the first of words that comes next as a whole word, in any case.
func (c *cursor) word(words ...string) bool {
	for _, word := range words {
		n := len(word)
		if len(c.rest) >= n && isOneOf(c.rest[:n], word) && (len(c.rest) == n || !isLetter(c.rest[n])) {
			c.rest = c.rest[n:]
			return true
		}
	}
	return false
}

// spaces skips blanks, including the no-break ones that locales put before AM and PM.
func (c *cursor) spaces() {
	for len(c.rest) > 0 {
		switch {
		case c.rest[0] == ' ':
			c.rest = c.rest[1:]
		case hasPrefix(c.rest, "\u00a0"):
			c.rest = c.rest[2:]
		case hasPrefix(c.rest, "\u202f"):
			c.rest = c.rest[3:]
		default:
			return
		}
	}
}

// parseStamp reads the date and time that text starts with, in the spellings of
// ISO 8601, Postgres, Go, JavaScript's locales and spreadsheets.
func parseStamp(text []byte) (s stamp, rest []byte, ok bool) {
	c := cursor{text}
	if !c.date(&s) {
		return s, text, false
	}
	c.take("Tt_,.")
	c.spaces()
	if c.word("at") {
		c.spaces()
	}
	if !c.timeOfDay(&s) {
		return s, text, false
	}
	c.zone(&s)
	return s, c.rest, true
}

var monthNames = strings.Fields("january february march april may june july august september october november december")

// datePart takes a number, or a month's name, for which digits is 0.
func (c *cursor) datePart() (n, digits int) {
	if n, digits = c.number(4); digits > 0 {
		return n, digits
	}
	name := c.rest[:runOf(c.rest, isLetter)]
	c.rest = c.rest[len(name):]
	return 1 + slices.IndexFunc(monthNames, func(month string) bool {
		return len(name) >= 3 && len(name) <= len(month) && isOneOf(name, month[:len(name)])
	}), 0
}

func (c *cursor) date(s *stamp) bool {
	var part, digits [3]int
	var separator byte
	for i := range part {
		if part[i], digits[i] = c.datePart(); part[i] == 0 && digits[i] == 0 {
			return false
		}
		if i < 2 {
			separator = c.take("-/., ")
			c.spaces()
		}
	}
	s.year, s.month, s.day = part[2], part[0], part[1]
	switch {
	case digits[0] == 4:
		s.year, s.month, s.day = part[0], part[1], part[2]
		return digits[2] > 0
	case digits[0] == 0:
	case digits[1] == 0 || separator == '.':
		// No locale writes the month first with dots.
		s.month, s.day = part[1], part[0]
	default:
		s.eitherOrder = true
	}
	if digits[2] == 2 {
		s.year += 2000
	}
	return digits[2] == 2 || digits[2] == 4
}

func (c *cursor) timeOfDay(s *stamp) bool {
	var digits int
	if s.hour, digits = c.number(2); digits == 0 || c.take(":.") == 0 {
		return false
	}
	if s.minute, digits = c.number(2); digits != 2 {
		return false
	}
	if c.take(":.") != 0 {
		if s.second, digits = c.number(2); digits != 2 {
			return false
		}
		if len(c.rest) > 1 && isDigit(c.rest[1]) && c.take(".,") != 0 {
			for s.millis, digits = c.number(3); digits < 3; digits++ {
				s.millis *= 10
			}
			s.fraction, c.rest = true, c.rest[runOf(c.rest, isDigit):]
		}
	}
	if after := *c; len(c.rest) > 1 && s.hour <= 12 {
		after.spaces()
		if after.word("am", "a.m.", "a. m.", "a.\u00a0m.") {
			s.hour, *c = s.hour%12, after
		} else if after.word("pm", "p.m.", "p. m.", "p.\u00a0m.") {
			s.hour, *c = s.hour%12+12, after
		}
	}
	return s.hour < 24 && s.minute < 60 && s.second <= 60
}

func (c *cursor) zone(s *stamp) {
	after := *c
	after.spaces()
	if after.word("Z", "UTC", "GMT") {
		s.zoned, *c = true, after
	}
	sign := after.take("+-")
	hours, digits := after.number(2)
	if sign == 0 || digits == 0 || hours > 15 {
		return
	}
	after.take(":")
	minutes, _ := after.number(2)
	if s.offset = hours*3600 + minutes*60; sign == '-' {
		s.offset = -s.offset
	}
	s.zoned, *c = true, after
}

// isZoneName accepts the name that Go prints after an offset, as in "+0000 UTC".
func isZoneName(rest []byte) bool {
	name := bytes.TrimPrefix(rest, []byte(" "))
	return len(name) <= 5 && runOf(name, func(c byte) bool { return isUpper(c) || isDigit(c) || c == '+' || c == '-' }) == len(name)
}
