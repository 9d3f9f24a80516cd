package ingest

import (
	"testing"
	"time"
)

func FuzzLengthsOfTime(f *testing.F) {
	for _, text := range []string{"65535d", "1h30m", "120", "Wed, 03 Jun 2026 14:05:09 GMT"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d Duration
		if err := d.UnmarshalText([]byte(text)); (err == nil) != (d.Or(-time.Second) > 0) {
			t.Errorf("%q is %v, %v", text, d, err)
		}
		if wait := retryAfter(text); wait < 0 || wait > maxRetryAfter {
			t.Errorf("Retry-After: %q is %v", text, wait)
		}
	})
}
