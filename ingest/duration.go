package ingest

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time in the configuration, such as "90s" or "7d". The zero
// value is unset. It is a struct so that a bare number cannot be taken for nanoseconds.
type Duration struct{ length time.Duration }

// Lasting returns d as a Duration.
func Lasting(d time.Duration) Duration { return Duration{d} }

// Or returns d, or fallback if d is unset.
func (d Duration) Or(fallback time.Duration) time.Duration {
	return cmp.Or(d.length, fallback)
}

// UnmarshalText accepts Go's durations and whole days, above zero.
func (d *Duration) UnmarshalText(text []byte) error {
	value, err := time.ParseDuration(string(text))
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		value = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || value <= 0 {
		return fmt.Errorf(`%q is not a length of time above zero: write it like "90s", "5m" or "7d"`, text)
	}
	d.length = value
	return nil
}
