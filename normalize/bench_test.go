package normalize

import (
	"strings"
	"testing"
)

func BenchmarkRead(b *testing.B) {
	prose := strings.Repeat("the quick brown fox jumps over the lazy dog ", 8)
	assistant := entry(threadID, 0, `{"type":"pi.assistant","message":{"content":[{"type":"text","text":"`+prose+
		`"}],"model":"m","stopReason":"stop","usage":{"input":2528,"output":257,"cost":{"total":0.019352462}}}}`)
	for _, c := range []struct{ name, text string }{
		{"one entry", "[" + chat("a", 0) + "]"},
		{"stream", strings.Repeat(assistant+chat(threadID, 1), 500)},
		{"wrangler", strings.Repeat(sample(b, "wrangler-tail.json"), 50)},
		{"pretty", strings.Repeat(sample(b, "wrangler-pretty-en_US-UTC.txt"), 50)},
		{"conductor", strings.Repeat(flyText("09", "[reconcile] emitted=0 checked=0"), 1000)},
		{"ledger", "id,created_at,seam,cost_usd,trace_id\n" + strings.Repeat(threadID+",2026-06-03 16:05:09.12+02,gate,0.000123,"+threadID+"\n", 1000)},
		{"posthog", strings.Repeat(posthogObject+"\n", 1000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			b.ReportAllocs()
			var events int64
			for b.Loop() {
				tally, err := Read(strings.NewReader(c.text), Input{Thread: "t1", Modified: modified}, discard{})
				if err != nil {
					b.Fatal(err)
				}
				for _, n := range tally.Events {
					events += n
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(events), "ns/event")
		})
	}
}

func BenchmarkMask(b *testing.B) {
	text := []byte(strings.Repeat(posthogObject+chat(threadID, 0), 10))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Mask(text)
	}
}
