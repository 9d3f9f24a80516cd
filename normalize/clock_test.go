package normalize

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	for text, after := range map[string]int64{
		"2026-06-03T14:05:09Z": 0, "2026-06-03t14:05:09.123999z": 123, "2026-06-03 14:05:09.12+00": 120,
		"2026-06-03 19:35:09+05:30": 0, "2026-06-03T07:05:09-0700": 0, "2026-06-03 16:05:09 +0200 CEST": 0,
		"2026-06-03 14:05:09 UTC": 0, "2026/6/3 14:05": -9000, "2026-06-03, 2:05:09 p.m.": 0,
		"3.6.2026, 14.05.09": 0, "6/3/26 2:05:09\u202fPM": 0, "6/3/2026, 12:05:09 AM": -14 * 3_600_000,
		"Jun 3, 2026 at 2:05:09 PM": 0, "03-June-2026 16:05:09 GMT+2": 0,
		"1780495509": 0, "1780495509.25": 250, "1780495509123": 123, "1780495509123.9": 123,
		"1.780495509123e+12": 123, "1780495509123456": 123, "1780495509123456789": 123,
	} {
		r := reader{clock: clock{order: monthFirst}}
		at, problem := r.parseTime([]byte(text))
		equal(t, text, []any{at.millis - t0, problem}, []any{after, ""})
	}
	for text, want := range map[string]string{
		"": notATime, "soon": notATime, "2026-06-03": notATime, "2026-02-30 00:00:00": notATime, "2026-06-03 24:00:00": notATime,
		"2026-06-03 14:05:09 CEST": notATime, "13/13/2026 00:00": notATime, "03/06/2026 14:05": ambiguousDate,
		"0": outOfRange, "46176.58": outOfRange, "2100-01-01T00:00:00Z": outOfRange, "99999999999999999999999": outOfRange,
	} {
		_, problem := new(reader).parseTime([]byte(text))
		equal(t, text, problem, want)
	}
}

func TestADayAboveTwelveSettlesTheOrder(t *testing.T) {
	out := read(t, "created_at,cost_usd\n31/05/2026 16:05:09,1\n03/06/2026 16:05:09,1\n", Input{Zone: time.FixedZone("", 7200)})
	equal(t, "time", out.events[1].Time, t0)
}
