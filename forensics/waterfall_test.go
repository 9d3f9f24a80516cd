package forensics

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWaterfall(t *testing.T) {
	start := time.Date(2026, 6, 3, 9, 0, 0, 0, time.UTC)
	event := func(ms int, source, kind string, attrs ...string) Event {
		e := Event{Time: start.Add(time.Duration(ms) * time.Millisecond), Source: source, Kind: kind, Trace: "t", Author: "marco", Attrs: map[string]string{}}
		for _, attr := range attrs {
			key, value, _ := strings.Cut(attr, "=")
			e.Attrs[key] = value
		}
		return e
	}
	played := []Event{
		event(0, "stream", "chat"), event(10, "stream", "signal.dispatch.started"), event(300, "wrangler", "dispatch.gate", "verdict=yes"),
		event(1000, "stream", "pi.assistant", "stop_reason=toolUse", "tools=grep"), event(1500, "stream", "pi.tool_result", "tool=grep"),
		event(4000, "stream", "pi.assistant", "stop_reason=stop"), event(4000, "wrangler", "dispatch.turn", "bot=marco"),
	}
	charge := func(source, seam, usd string) Event {
		return event(5000, source, "charge", "seam="+seam, "cost_usd="+usd)
	}
	const bars = "dispatch t 10-4000 open|gate: YES 10-300%s|turn of marco 300-4000|marco calls grep 300-1000%s|grep 1000-1500|marco replies 1500-4000%s"
	for name, c := range map[string]struct {
		charges []Event
		want    string
	}{
		"one for each call, on the side that counts": {[]Event{charge("ledger", "gate", "1"), charge("posthog", "gate", "9"), charge("ledger", "reply", "2"), charge("ledger", "reply", "3")},
			fmt.Sprintf(bars, " $1", " $2", " $3")},
		"one for the turn": {[]Event{charge("posthog", "reply", "5")}, fmt.Sprintf(bars, "", "", " $5")},
		"too many to place": {[]Event{charge("ledger", "gate", "1"), charge("ledger", "gate", "2")},
			fmt.Sprintf(bars, "", "", "") + "|charge for a gate 5000-5000 $1|charge for a gate 5000-5000 $2"},
	} {
		var rows []string
		for _, span := range (Story{Rally: &Rally{StartedAt: start}, Events: slices.Concat(played, c.charges)}).Waterfall() {
			rows = append(rows, words(span.Label, fmt.Sprintf("%d-%d", span.Start, span.End), unless(!span.Open, "open"), dollars(span.Cost, "")))
		}
		if got := strings.Join(rows, "|"); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}
