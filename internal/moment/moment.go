// Package moment reads the times that people type on a command line.
package moment

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Earliest and Latest stand for an open end of a range. Every event lies between them.
// ClickHouse fails to pass a time before 1974 through a view to another shard.
var (
	Earliest = time.Date(1974, 1, 1, 0, 0, 0, 0, time.UTC)
	Latest   = time.Date(2101, 1, 1, 0, 0, 0, 0, time.UTC)
)

var (
	agoPattern = regexp.MustCompile(`^(?:(\d{1,4})W)?(?:(\d{1,5})D)?((?:[\d.]+[HMS])*)$`)
	clocks     = []string{"T15:04:05", "T15:04", ""}
	zones      = []string{"", "Z07:00", "Z0700", "Z07"}
)

// Parse takes "now", "today", a time ago such as 2h or 1d12h, a date, or a timestamp.
// A date is its first moment. Without an offset, either is in zone.
func Parse(text string, now time.Time, zone *time.Location) (time.Time, error) {
	at, ok := parse(strings.ToUpper(strings.TrimSpace(text)), now, zone)
	if !ok {
		return at, fmt.Errorf("%q is not a time: write 2h, 7d, 2026-06-03 or 2026-06-03T14:05:09Z", text)
	}
	if at.Before(Earliest) {
		return Earliest, nil
	}
	if at.After(Latest) {
		return Latest, nil
	}
	return at.UTC(), nil
}

func parse(text string, now time.Time, zone *time.Location) (time.Time, bool) {
	if text == "NOW" {
		return now, true
	}
	if text == "TODAY" {
		text = now.In(zone).Format(time.DateOnly)
	}
	if match := agoPattern.FindStringSubmatch(text); match != nil && text != "" {
		weeks, _ := strconv.Atoi(match[1])
		days, _ := strconv.Atoi(match[2])
		rest, err := time.ParseDuration("0s" + strings.ToLower(match[3]))
		return now.UTC().AddDate(0, 0, -7*weeks-days).Add(-rest), err == nil
	}
	text = strings.ReplaceAll(strings.Replace(strings.Replace(text, " UTC", "Z", 1), " ", "T", 1), " ", "")
	for _, clock := range clocks {
		for _, offset := range zones {
			if at, err := time.ParseInLocation(time.DateOnly+clock+offset, text, zone); err == nil {
				return at, true
			}
		}
	}
	return time.Time{}, false
}

// Range reads two times, either of which may be "" for an open end.
func Range(since, until string, now time.Time, zone *time.Location) (from, to time.Time, err error) {
	from, to = Earliest, Latest
	if since != "" {
		if from, err = Parse(since, now, zone); err != nil {
			return from, to, err
		}
	}
	if until != "" {
		if to, err = Parse(until, now, zone); err != nil {
			return from, to, err
		}
	}
	if !from.Before(to) {
		err = fmt.Errorf("the range from %s to %s is empty (a date means its first moment)", from.Format(time.RFC3339), to.Format(time.RFC3339))
	}
	return from, to, err
}

// Zone takes a name such as Europe/Amsterdam or Local, or an offset such as +02:00.
func Zone(text string) (*time.Location, error) {
	for _, layout := range zones[1:] {
		if at, err := time.Parse(layout, strings.TrimPrefix(strings.ToUpper(text), "UTC")); err == nil {
			_, offset := at.Zone()
			return time.FixedZone(text, offset), nil
		}
	}
	if strings.EqualFold(text, "utc") {
		return time.UTC, nil
	}
	if strings.EqualFold(text, "local") {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a zone: write Europe/Amsterdam, +02:00, UTC or Local", text)
	}
	return zone, nil
}
