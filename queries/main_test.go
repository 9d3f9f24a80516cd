package queries_test

import (
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
)

const (
	ms     = time.Millisecond
	second = time.Second
	minute = time.Minute
)

func TestMain(m *testing.M) { storetest.Main(m) }

func newStore(t *testing.T) *storetest.Store {
	t.Parallel()
	return storetest.New(t)
}

// covering is an import with --covers, in time from the start of a history.
func covering(since, until time.Duration) normalize.Input {
	return normalize.Input{CoversSince: sample.Start.Add(since), CoversUntil: sample.Start.Add(until)}
}

// only returns one of a history's files.
func only(h *sample.History, name string) map[string][]byte {
	return map[string][]byte{name: h.Files()[name]}
}

// part returns some entries of a thread as its file.
func part(thread *sample.Thread, from, to int) map[string][]byte {
	return map[string][]byte{"arbe-thread-" + thread.ID + ".json": sample.JSON(thread.Entries[from:to])}
}

// answered adds a rally with one reply under trace.
func answered(thread *sample.Thread, rally, trace string) *sample.Thread {
	return thread.Chat("ann", "hi").Named(rally).Signal("started", trace).After(second).Reply("marco", "hello").Signal("completed", trace)
}
