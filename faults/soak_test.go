package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/sinks/clickhouse"
)

var soakLength = flag.Duration("soak", 0, "keep a run under steady load for this long")

const (
	// A rally is about 16 events.
	ralliesPerBeat = 4
	beat           = 250 * time.Millisecond
	soakThreads    = 200
	soakIntervals  = 15
	sampleEvery    = 2 * time.Second
	// allowedGrowth is how far the last third of a soak may lie above the second, beside each gauge's slack.
	allowedGrowth = 1.15
)

// gauge is something that must not grow. Its slack is what it may jitter by.
type gauge struct {
	name    string
	slack   float64
	read    func() float64
	samples []float64
}

// median is that of one of so many equal parts of the soak.
func (g *gauge) median(part, parts int) float64 {
	some := slices.Sorted(slices.Values(g.samples[len(g.samples)*part/parts : len(g.samples)*(part+1)/parts]))
	return some[len(some)/2]
}

func TestSoak(t *testing.T) {
	if *soakLength < soakIntervals*2*sampleEvery {
		t.Skip("pass -soak with a minute or more")
	}
	data, folder, listen, push := storetest.Dir(t), t.TempDir(), lastingAddress(), lastingAddress()
	config, tail := filepath.Join(folder, "rallylog.toml"), filepath.Join(folder, "tail.json")
	storetest.Must(t, os.WriteFile(config, fmt.Appendf(nil, "listen = %q\n[push]\nlisten = %q\n[[files]]\npaths = [%q]\n", listen, push, tail), 0o600))
	traffic := newTraffic(t, push, tail)
	run := newProcess(t, "run", []string{"RALLYLOG_PUSH_TOKEN=" + testkit.PushToken}, testkit.Build(t), "run", "--data", data, "--config", config).launch()
	servers, err := services.Open(data, t.Output())
	storetest.Must(t, err)
	defer servers.Close()
	o := observe(t, servers, servers.StoreID)
	await(t, "the run to load", func() bool { return testkit.Push(push, nil) != 0 && o.migrated() })
	client, err := clickhouse.OpenWriter(t.Context(), o.stores[0])
	storetest.Must(t, err)
	defer client.Close()
	number := func(query string) (n float64) {
		storetest.Must(t, client.Scan(t.Context(), "SELECT toFloat64(("+query+"))", nil, &n))
		return n
	}
	metric := func(name string) func() float64 { return func() float64 { return testkit.Metric(t, listen, name) } }

	gauges := slices.Concat(
		processGauges(t, "run", run.command.Process.Pid),
		processGauges(t, "nats", testkit.ServicePID(t, data, "nats")),
		processGauges(t, "clickhouse", testkit.ServicePID(t, data, "clickhouse")),
		[]*gauge{
			{name: "goroutines", slack: 10, read: metric("go_goroutines")},
			{name: "parts", slack: 30, read: func() float64 {
				return number("SELECT count() FROM system.parts WHERE active AND database = currentDatabase()")
			}},
			{name: "lag_s", slack: 5, read: metric("rallylog_queue_lag_seconds")},
		})
	beats, samples := time.Tick(beat), time.Tick(sampleEvery)
	for end := time.Now().Add(*soakLength); time.Now().Before(end); {
		select {
		case <-beats:
			traffic.play()
		case <-samples:
			for _, g := range gauges {
				g.samples = append(g.samples, g.read())
			}
		}
	}
	time.Sleep(time.Second)
	run.stop()

	printGauges(t, gauges)
	t.Logf("%.0f events a second", number("SELECT count() FROM events")/soakLength.Seconds())
	if rallies := number("SELECT count() FROM rallies"); rallies != float64(traffic.rallies) {
		t.Errorf("the views show %.0f of %d rallies", rallies, traffic.rallies)
	}
	for _, g := range gauges {
		if before, after := g.median(1, 3), g.median(2, 3); after > before*allowedGrowth+g.slack {
			t.Errorf("%s grew from %.0f to %.0f", g.name, before, after)
		}
	}
}

// processGauges need Linux. Memory leaves out mapped files, such as the program itself.
func processGauges(t *testing.T, name string, pid int) []*gauge {
	return []*gauge{
		{name: name + "_MB", slack: 10, read: func() (kilobytes float64) {
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			storetest.Must(t, err)
			_, rest, _ := strings.Cut(string(status), "RssAnon:")
			_, err = fmt.Sscan(rest, &kilobytes)
			storetest.Must(t, err)
			return kilobytes * 1024 / 1e6
		}},
		{name: name + "_files", slack: 10, read: func() float64 {
			files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
			storetest.Must(t, err)
			return float64(len(files))
		}},
	}
}

func printGauges(t *testing.T, gauges []*gauge) {
	table := tabwriter.NewWriter(t.Output(), 0, 0, 1, ' ', tabwriter.AlignRight)
	defer table.Flush()
	fmt.Fprint(table, "median until\t")
	for _, g := range gauges {
		fmt.Fprint(table, g.name, "\t")
	}
	for i := range soakIntervals {
		fmt.Fprint(table, "\n", *soakLength*time.Duration(i+1)/soakIntervals, "\t")
		for _, g := range gauges {
			fmt.Fprintf(table, "%.0f\t", g.median(i, soakIntervals))
		}
	}
	fmt.Fprintln(table)
}

// traffic makes up rallies as they happen, and keeps none. Worker logs go to a followed file, and the rest is pushed.
type traffic struct {
	t       *testing.T
	push    string
	tail    *os.File
	threads [soakThreads]string
	rallies int
}

func newTraffic(t *testing.T, push, tail string) *traffic {
	file, err := os.Create(tail)
	storetest.Must(t, err)
	t.Cleanup(func() { file.Close() })
	return &traffic{t: t, push: push, tail: file}
}

func (tr *traffic) play() {
	h := sample.New(uint64(tr.rallies))
	for range ralliesPerBeat {
		thread := &tr.threads[tr.rallies%soakThreads]
		if tr.rallies++; *thread == "" || rand.IntN(20) == 0 {
			*thread = h.NewID()
		}
		h.Play(h.Thread(*thread), []sample.Plot{sample.Mention, sample.Ambient, sample.GateRefuses}[tr.rallies%3], sample.InBoth)
	}
	testkit.Retime(h, time.Now().Add(-beat), time.Now())
	var entries []byte
	for _, thread := range h.Threads {
		for _, e := range thread.Entries {
			entries = append(entries, sample.JSON(sample.Object{"id": e.ID, "ts": e.Time, "threadId": thread.ID, "authorId": e.Author, "payload": e.Payload})...)
		}
	}
	files := h.Files()
	_, err := tr.tail.Write(files["wrangler.json"])
	storetest.Must(tr.t, err)
	for _, body := range [][]byte{entries, files["usage_events.csv"], files["posthog.jsonl"]} {
		if status := testkit.Push(tr.push, body); status != http.StatusOK {
			tr.t.Fatalf("a push got %d", status)
		}
	}
}
