package live

import (
	"cmp"
	"flag"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/sinks/clickhouse"
)

var (
	rate          = flag.Float64("rate", 2000, "events a second in BenchmarkLatency, from all sources together")
	activeThreads = flag.Int("active-threads", 200, "how many threads share them")
)

const (
	// lookEvery is the pause between looks for a change to rallies. It and the query's time count as latency.
	lookEvery = 40 * time.Millisecond
	// lagEvery is the number of looks between two readings of how far verdicts and spend are behind.
	lagEvery = 10
	// deliverEvery is how often the logs and charges that have fallen due are handed over.
	deliverEvery = 250 * time.Millisecond
)

var plots = []sample.Plot{sample.Mention, sample.Ambient, sample.Mention, sample.GateRefuses, sample.Ambient, sample.Mention, sample.ProviderFails}

// busyHistory has at least that many events, in threads that each play one rally after another.
func busyHistory(events int) *sample.History {
	h := sample.New(1)
	clocks := slices.Repeat([]time.Time{sample.Start}, *activeThreads)
	for i := range clocks {
		// The stagger keeps the threads out of step.
		h.Thread(h.NewID())
		clocks[i] = clocks[i].Add(time.Duration(i) * 4 * time.Second / time.Duration(len(clocks)))
	}
	for played, count := 0, 0; count < events; played++ {
		i := slices.Index(clocks, slices.MinFunc(clocks, time.Time.Compare))
		thread := h.Threads[i]
		h.Now, count = clocks[i], count-len(thread.Entries)-len(h.Ledger)-len(h.PostHog)
		h.Play(thread, plots[played%len(plots)], sample.InBoth)
		invocation := h.Invocations[played]
		count += len(thread.Entries) + len(h.Ledger) + len(h.PostHog) + 1 + len(invocation.Logs) + len(invocation.Exceptions)
		clocks[i] = h.After(time.Second).Now
	}
	h.Now = slices.MinFunc(clocks, time.Time.Compare)
	return h
}

// BenchmarkLatency plays a history at its own pace, and times every chat from
// just before its append until a query of rallies has returned its rally.
func BenchmarkLatency(b *testing.B) {
	r := newRig(b)
	h := busyHistory(int(*rate * length.Seconds()))
	for _, thread := range h.Threads {
		r.Streams.Append(thread.ID, testkit.Chat("first in "+thread.ID, time.Now()))
	}
	r.Postgres.InsertThreads(h.Threads...)
	r.start(2 * len(h.Threads))
	reader, err := storetest.Open(b, pipeline.Options{DataDir: r.data}).Reader(b.Context())
	storetest.Must(b, err)
	defer reader.Close()

	began := time.Now().Add(time.Second)
	testkit.Retime(h, began, began.Add(*length))
	w := &stopwatch{awaited: map[string]sent{}}
	var playing sync.WaitGroup
	for _, thread := range h.Threads {
		playing.Go(func() { r.playThread(thread, w) })
	}
	playing.Go(func() { r.playLogsAndCharges(h) })
	time.Sleep(time.Until(began))
	m, loaded := r.startMeter(), r.metric("loader_events_total")
	var lag float64
	for looks := 0; time.Now().Before(h.Now); looks++ {
		w.look(b, reader)
		m.sampleMemory()
		if looks%lagEvery == 0 {
			lag = max(lag, r.metric("queue_lag_seconds"))
		}
	}
	m.report()
	b.ReportMetric(1000*lag, "settled-max-ms")
	b.ReportMetric((r.metric("loader_events_total")-loaded)/time.Since(began).Seconds(), "events/s")

	played := make(chan struct{})
	go func() { playing.Wait(); close(played) }()
	testkit.Eventually(b, "the last rallies", func() bool {
		select {
		case <-played:
			return w.look(b, reader) == 0
		default:
			w.look(b, reader)
			return false
		}
	})
	w.report(b)
}

// playThread appends each entry when its time has come, with any others that are due by then.
func (r *rig) playThread(thread *sample.Thread, w *stopwatch) {
	timeOf := func(entry sample.Entry) time.Time { return time.UnixMilli(entry.Time) }
	for rest := thread.Entries; len(rest) > 0; {
		time.Sleep(time.Until(timeOf(rest[0])))
		due := takeDue(&rest, timeOf)
		w.start(due)
		r.Streams.AppendEntries(thread.ID, due...)
	}
}

// playLogsAndCharges sends worker logs through wrangler, the ledger through Postgres, and PostHog's events by push.
func (r *rig) playLogsAndCharges(h *sample.History) {
	endOf := func(i *sample.Invocation) time.Time { return i.Start.Add(i.Wall) }
	timeOf := func(c sample.Charge) time.Time { return c.Time }
	invocations, ledger, generations := sortedBy(h.Invocations, endOf), sortedBy(h.Ledger, timeOf), sortedBy(h.PostHog, timeOf)
	for len(invocations)+len(ledger)+len(generations) > 0 {
		time.Sleep(deliverEvery)
		for _, invocation := range takeDue(&invocations, endOf) {
			r.Wrangler.Emit(string(sample.JSON(invocation.TailItem())))
		}
		r.Postgres.InsertCharges(takeDue(&ledger, timeOf)...)
		batch := (&sample.History{PostHog: takeDue(&generations, timeOf)}).Files()["posthog.jsonl"]
		if len(batch) > 0 && testkit.Push(r.PushListen, batch) != http.StatusOK {
			r.b.Error("a push was refused")
		}
	}
}

func sortedBy[T any](items []T, timeOf func(T) time.Time) []T {
	return slices.SortedFunc(slices.Values(items), func(a, b T) int { return timeOf(a).Compare(timeOf(b)) })
}

// takeDue cuts the items whose time has come off the front.
func takeDue[T any](items *[]T, timeOf func(T) time.Time) (due []T) {
	count := slices.IndexFunc(*items, func(item T) bool { return timeOf(item).After(time.Now()) })
	if count < 0 {
		count = len(*items)
	}
	due, *items = (*items)[:count], (*items)[count:]
	return due
}

// stopwatch times chats. Only start may be called concurrently.
type stopwatch struct {
	mu      sync.Mutex
	awaited map[string]sent
	// latencies are in order of arrival.
	latencies []time.Duration
	// stored is how many rows were under rallies at the last look.
	stored uint64
}

type sent struct {
	entryTime int64
	at        time.Time
}

func (w *stopwatch) start(entries []sample.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, entry := range entries {
		if entry.Payload["type"] == "chat" {
			w.awaited[entry.ID] = sent{entry.Time, time.Now()}
		}
	}
}

// look queries once, and returns how many chats are still awaited.
func (w *stopwatch) look(b *testing.B, reader *clickhouse.Client) int {
	time.Sleep(lookEvery)
	w.mu.Lock()
	awaited := slices.Collect(maps.Values(w.awaited))
	w.mu.Unlock()
	// Asking the view every time would take a quarter of a core from what is being measured.
	before := w.stored
	if storetest.Must(b, reader.Scan(b.Context(), "SELECT count() FROM derived_rallies", nil, &w.stored)); w.stored == before || len(awaited) == 0 {
		return len(awaited)
	}
	oldest := slices.MinFunc(awaited, func(a, b sent) int { return cmp.Compare(a.entryTime, b.entryTime) })
	var visible []string
	storetest.Must(b, reader.Scan(b.Context(), "SELECT groupArray(rally_id) FROM rallies WHERE started_at >= fromUnixTimestamp64Milli({since:Int64})",
		clickhouse.Params{"since": oldest.entryTime}, &visible))
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range visible {
		if chat, ok := w.awaited[id]; ok {
			w.latencies = append(w.latencies, time.Since(chat.at))
			delete(w.awaited, id)
		}
	}
	return len(w.awaited)
}

func (w *stopwatch) report(b *testing.B) {
	percentile := func(latencies []time.Duration, p int) float64 {
		return float64(slices.Sorted(slices.Values(latencies))[(len(latencies)-1)*p/100].Milliseconds())
	}
	b.ReportMetric(float64(len(w.latencies)), "chats")
	b.ReportMetric(percentile(w.latencies, 50), "p50-ms")
	b.ReportMetric(percentile(w.latencies, 99), "p99-ms")
	b.ReportMetric(percentile(w.latencies, 100), "max-ms")
	b.ReportMetric(percentile(w.latencies[len(w.latencies)*2/3:], 99), "last-third-p99-ms")
}
