package faults

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// layout is how a run's parts are spread over processes.
type layout string

const (
	// embedded is one run with every role, which starts NATS and ClickHouse itself.
	embedded layout = "embedded"
	// outside is a collector and a loader, which reach the servers through links that can fail.
	outside layout = "outside"
	// cluster has several of everything.
	cluster layout = "cluster"
	either  layout = ""
)

// rig is a store, the runs that fill it, and their sources.
type rig struct {
	*feeder
	t       *testing.T
	program string
	random  *rand.Rand
	// env tells a run where the store is.
	env []string
	// collector and loader are one process if the layout is embedded. runs has every process, collectors first.
	collector, loader *process
	runs              []*process
	// data holds the servers' files, and servers is the test's own way to them.
	data                     string
	servers                  *services.Dir
	queueName                string
	natsLink, clickhouseLink *link
	observer
}

func bareRig(t *testing.T, program string, pieces []piece, seed uint64, shares int) *rig {
	random := rand.New(rand.NewPCG(seed, 1))
	return &rig{feeder: newFeeder(t, shuffled(pieces, random), shares), t: t, program: program, random: random}
}

func newRig(t *testing.T, program string, pieces []piece, p plan) *rig {
	r := bareRig(t, program, pieces, p.seed, max(1, len(p.faults)))
	r.data = t.TempDir()
	if p.has("full-disk") {
		mountSmallDisk(t, r.data)
	}
	t.Cleanup(func() { storetest.Must(t, services.Stop(context.Background(), r.data)) })
	var err error
	r.servers, err = services.Open(r.data, io.Discard)
	storetest.Must(t, err)
	t.Cleanup(r.servers.Close)

	r.queueName, r.env = "rallylog_"+r.servers.StoreID, []string{"RALLYLOG_DATA=" + r.data}
	if p.layout == outside {
		r.natsLink, r.clickhouseLink = newLink(t, r.servers.Dialer(services.NATS)), newLink(t, r.servers.Dialer(services.ClickHouseNative))
		r.queueName, r.env = "rallylog_"+services.Database, []string{"RALLYLOG_DATA=" + t.TempDir(),
			"RALLYLOG_NATS=" + natsURL(r.servers.NATS, r.natsLink.Address), "RALLYLOG_CLICKHOUSE=" + clickhouseURL(r.servers.Writer, r.clickhouseLink.Address)}
	}
	r.observer = observe(t, r.servers, strings.TrimPrefix(r.queueName, "rallylog_"))
	if p.has("full-queue") {
		r.withNATS(func(js jetstream.JetStream) error { return r.createQueue(js, smallQueue) })
	}
	if p.layout == outside {
		r.collector, r.loader = r.newRun("collect"), r.newRun("load")
	} else {
		r.collector = r.newRun("collect,load,serve")
		r.loader = r.collector
	}
	if p.has("kill-migration") {
		r.killMigration()
	}
	for _, run := range r.runs {
		run.launch()
	}
	r.stopMerges()
	return r
}

func natsURL(token, address string) string { return "nats://" + token + "@" + address }

func clickhouseURL(password, address string) string {
	return fmt.Sprintf("clickhouse://%s:%s@%s/%s", services.WriterUser, password, address, services.Database)
}

// newRun prepares a run, but does not start it.
func (r *rig) newRun(roles string) *process {
	config := "listen = '127.0.0.1:0'\n"
	if roles != "load" {
		config += r.config(lastingAddress())
	}
	path := filepath.Join(r.t.TempDir(), "rallylog.toml")
	storetest.Must(r.t, os.WriteFile(path, []byte(config), 0o600))
	run := newProcess(r.t, fmt.Sprintf("run %d (%s)", len(r.runs)+1, roles), slices.Concat(r.env, []string{"RALLYLOG_PUSH_TOKEN=" + testkit.PushToken}),
		r.program, "run", "--config", path, "--role", roles)
	r.runs = append(r.runs, run)
	return run
}

// keepOnly kills the standbys that a fault has added, so that the next one strikes runs that are at work.
func (r *rig) keepOnly(runs []*process) {
	for _, run := range r.runs {
		if !slices.Contains(runs, run) {
			run.kill()
		}
	}
	r.runs = runs
}

// underLoad starts a share of the data, and returns at a random moment of its way to the views.
func (r *rig) underLoad() {
	r.feed()
	r.pause(feedTime + 500*time.Millisecond)
}

func (r *rig) pause(longest time.Duration) {
	time.Sleep(time.Duration(r.random.Int64N(int64(longest))))
}

// withNATS does an operator's work, until that succeeds.
func (r *rig) withNATS(work func(jetstream.JetStream) error) {
	r.t.Helper()
	await(r.t, "NATS to do as told", func() bool {
		address, err := r.servers.Address(r.t.Context(), services.NATS)
		storetest.Must(r.t, err)
		conn, err := nats.Connect(address, nats.Token(r.servers.NATS))
		if err != nil {
			return false
		}
		defer conn.Close()
		js, err := jetstream.New(conn)
		return err == nil && work(js) == nil
	})
}

// createQueue makes the stream as an operator might, with room for that many packs.
func (r *rig) createQueue(js jetstream.JetStream, packs int64) error {
	_, err := js.CreateStream(r.t.Context(), jetstream.StreamConfig{Name: r.queueName, MaxMsgs: packs, Discard: jetstream.DiscardNew})
	return err
}

// awaitLoaded waits until the views show the files as far as they have come.
func (r *rig) awaitLoaded() {
	r.feeding.Wait()
	fed := time.Now().Add(time.Second)
	await(r.t, "the sources to be read", func() bool { return r.caughtUp(fed) })
	await(r.t, "the queue to be loaded", r.queueIsEmpty)
}

// drain stops the runs once they have had all the data.
func (r *rig) drain() {
	for len(r.shares) > 0 {
		r.feed()
	}
	r.feeding.Wait()
	await(r.t, "the pushes to be taken", r.allSent)
	r.awaitLoaded()
	for _, run := range r.runs {
		run.stop()
	}
}

// finish compares every view with those of a clean run.
func (r *rig) finish(clean views) {
	r.stopMerges()
	r.drain()
	if !r.queueIsEmpty() {
		r.t.Error("the runs left packs in the queue")
	}
	got := r.views()
	for name, want := range clean {
		storetest.SameRows(r.t, name, got[name], want)
	}
}

func cleanViews(t *testing.T, program string, pieces []piece) (clean views) {
	t.Run("clean", func(t *testing.T) {
		r := newRig(t, program, pieces, plan{layout: embedded})
		r.drain()
		clean = r.views()
		for _, name := range []string{"event ids", "rallies", "spend", "gate_verdicts", "findings", "coverage", "rejects", "tether_steps"} {
			if len(clean[name]) == 0 {
				t.Errorf("a clean run leaves %s empty, so comparing it would prove nothing", name)
			}
		}
	})
	if t.Failed() || clean == nil {
		t.Fatal("there is no clean run to compare with; choose runs by -seed, and not by -run")
	}
	return clean
}
