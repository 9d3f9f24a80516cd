package live

import (
	"flag"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/testkit"
)

var (
	idleThreads = flag.Int("idle-threads", 10_000, "how many threads BenchmarkIdle follows")
	warmUp      = flag.Duration("warm-up", 230*time.Second, "how long BenchmarkIdle waits after the backfill; no thread is checked again for 225 s")
)

// BenchmarkIdle measures the cost of following threads in which nothing happens.
// The conductor logs and beats every 30 s, as a healthy one does.
func BenchmarkIdle(b *testing.B) {
	r := newRig(b)
	h, events := sample.New(1), 0
	for range *idleThreads {
		thread := h.Thread(h.NewID())
		h.After(time.Second).Play(thread, sample.Mention, 0)
		r.Streams.AppendEntries(thread.ID, thread.Entries...)
		events += len(thread.Entries) + 1
	}
	r.Postgres.InsertThreads(h.Threads...)
	r.start(events)

	var swept time.Time
	idle := func(length time.Duration, eachSecond func()) {
		for began := time.Now(); time.Since(began) < length; time.Sleep(time.Second) {
			if eachSecond(); time.Since(swept) >= 30*time.Second {
				swept = time.Now()
				r.Fly.Emit(testkit.FlyRecord("[reconcile] emitted=0 checked=0", swept))
				r.Postgres.Exec(`INSERT INTO wf_conductors VALUES ('one', now()) ON CONFLICT (id) DO UPDATE SET heartbeat_at = now()`)
			}
		}
	}
	idle(*warmUp, func() {})
	m := r.startMeter()
	idle(*length, m.sampleMemory)
	m.report()
}
