package posthog

import (
	"strings"
	"testing"
)

func FuzzPage(f *testing.F) {
	f.Add([]byte(`{"results":[["a-1","2026-06-03T14:05:09Z","e",{}]],"hasMore":true}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		// The id goes between quotes in the next query.
		if p, err := parsePage(body, 10); err == nil && (strings.ContainsAny(p.last.UUID, "'\\\n") || p.more && p.last.UUID == "") {
			t.Errorf("got %+v", p.last)
		}
	})
}
