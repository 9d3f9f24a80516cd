package moment

import (
	"testing"
	"time"
)

var now = time.Date(2026, 6, 10, 12, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	zone, err := Zone("utc+02:00")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"now": "2026-06-10T12:00:00Z", "2h": "2026-06-10T10:00:00Z", "1w1d1h30m": "2026-06-02T10:30:00Z", "1.5h": "2026-06-10T10:30:00Z",
		"2026-06-03": "2026-06-02T22:00:00Z", "2026-06-03 14:05": "2026-06-03T12:05:00Z", "2026-06-03t14:05:09.12z": "2026-06-03T14:05:09.12Z",
		"2026-06-03 14:05:09+00": "2026-06-03T14:05:09Z", "2026-06-03 14:05:09 -0130": "2026-06-03T15:35:09Z", "2026-06-03 14:05:09 UTC": "2026-06-03T14:05:09Z",
		"9999-01-01": "2101-01-01T00:00:00Z", "": "", "2": "", "h": "", "03/06/2026": "", "2026-02-30": "", "-2h": "",
	} {
		at, err := Parse(text, now, zone)
		if got := at.Format(time.RFC3339Nano); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: %s, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1w2d3h")
	f.Add("2026-06-03T14:05:09.12+02:00")
	f.Fuzz(func(t *testing.T, text string) {
		at, err := Parse(text, now, time.UTC)
		if err != nil {
			return
		}
		if again, err := Parse(at.Format(time.RFC3339Nano), now, time.UTC); err != nil || !again.Equal(at) {
			t.Errorf("%q is %v, and then %v, %v", text, at, again, err)
		}
	})
}
