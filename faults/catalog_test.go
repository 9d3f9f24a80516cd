package faults

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"rallylog/internal/pipeline"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/sinks/clickhouse"
)

// fault is one kind of trouble. It takes one share of the data, and has ended when inflict returns.
type fault struct {
	name   string
	layout layout
	// slow means that it waits out a timeout, so a run has at most one such.
	slow    bool
	inflict func(*rig)
}

var catalog = []fault{
	{"kill-collector", either, false, func(r *rig) { r.underLoad(); r.restart(r.collector) }},
	{"kill-loader", either, false, func(r *rig) { r.underLoad(); r.restart(r.loader) }},
	{"kill-nats", either, false, func(r *rig) { r.underLoad(); r.killServer("nats") }},
	{"kill-clickhouse", either, false, func(r *rig) { r.underLoad(); r.killServer("clickhouse"); r.stopMerges() }},
	{"kill-everything", either, false, (*rig).killEverything},
	{"kill-migration", either, false, (*rig).underLoad}, // newRig has done it.
	{"cut-nats", outside, false, func(r *rig) { r.cut(r.natsLink) }},
	{"cut-clickhouse", outside, false, func(r *rig) { r.cut(r.clickhouseLink) }},
	{"stall-nats", outside, true, func(r *rig) { r.stall(r.natsLink) }},
	{"stall-clickhouse", outside, true, func(r *rig) { r.stall(r.clickhouseLink) }},
	{"lose-reply", outside, false, (*rig).loseReply},
	{"slow-insert", outside, true, (*rig).slowInsert},
	{"late-statement", outside, true, (*rig).lateStatement},
	{"suspend-loader", outside, true, func(r *rig) { r.suspend(r.loader, "load") }},
	{"suspend-collector", outside, true, func(r *rig) { r.suspend(r.collector, "collect") }},
	{"long-outage", outside, true, (*rig).longOutage},
	{"wrong-password", outside, false, (*rig).wrongPassword},
	{"failing-loader", outside, true, (*rig).failingLoader},
	{"full-queue", outside, false, (*rig).fullQueue},
	{"full-disk", embedded, true, (*rig).fullDisk},
	{"delete-queue", either, false, (*rig).deleteQueue},
}

const (
	// pastEveryPatience is longer than a command waits for a server, and than JetStream's usual wait for an acknowledgement.
	pastEveryPatience = pipeline.Patience + 5*time.Second
	// wakingTime is how long what was held up gets to do harm.
	wakingTime = 3 * time.Second
	// smallQueue is how many packs the queue holds in a run that is to fill it.
	smallQueue = 3
	wrong      = "not-the-password"
	anyInsert  = "INSERT INTO"
)

func (r *rig) restart(run *process) {
	run.mustLive()
	run.kill()
	r.pause(time.Second)
	run.launch()
}

// killServer leaves it to the next connection to start the server again.
func (r *rig) killServer(name string) {
	_, err := r.servers.Address(r.t.Context(), map[string]services.Port{"nats": services.NATS, "clickhouse": services.ClickHouseNative}[name])
	if err == nil {
		err = syscall.Kill(testkit.ServicePID(r.t, r.data, name), syscall.SIGKILL)
	}
	if err != nil {
		r.t.Fatalf("kill %s: %v", name, err)
	}
	time.Sleep(200 * time.Millisecond)
}

func (r *rig) killEverything() {
	r.underLoad()
	for _, run := range r.runs {
		run.signal(syscall.SIGKILL)
	}
	r.killServer("clickhouse")
	r.killServer("nats")
	for _, run := range r.runs {
		run.kill()
		run.launch()
	}
	r.stopMerges()
}

// killMigration kills the first loader of a store, and maybe ClickHouse, when some of the tables are made.
func (r *rig) killMigration() {
	made := uint64(1 + r.random.IntN(60))
	client, err := clickhouse.OpenWriter(r.t.Context(), r.stores[0])
	if err != nil {
		r.t.Fatal(err)
	}
	defer client.Close()
	r.loader.start()
	for tables := uint64(0); tables < made; time.Sleep(10 * time.Millisecond) {
		r.loader.mustLive()
		if err := client.Scan(r.t.Context(), "SELECT count() FROM system.tables WHERE database = currentDatabase()", nil, &tables); err != nil {
			r.t.Fatal(err)
		}
	}
	r.loader.signal(syscall.SIGKILL)
	if r.random.IntN(2) == 0 {
		r.killServer("clickhouse")
	}
	r.loader.kill()
}

func (r *rig) cut(l *link) {
	r.underLoad()
	l.SetDown(true)
	r.pause(2 * time.Second)
	l.SetDown(false)
}

// stall waits for the runs to get over it, since a later fault might do that for them.
func (r *rig) stall(l *link) {
	r.feed()
	r.pause(feedTime / 2)
	l.stall()
	r.awaitLoaded()
}

// atAnInsert springs on one of the next round's inserts, be it of events or of derived rows.
func (r *rig) atAnInsert(onReply bool, spring func() bool) {
	t := &trap{text: anyInsert, onReply: onReply, spring: spring}
	t.spare.Store(r.random.Int64N(12))
	r.clickhouseLink.catch(t, r.feed)
}

func (r *rig) loseReply() { r.atAnInsert(true, func() bool { return false }) }

func (r *rig) slowInsert() {
	r.atAnInsert(r.random.IntN(2) == 0, func() bool { time.Sleep(pastEveryPatience); return true })
	r.newRun("load").launch()
	time.Sleep(pastEveryPatience)
}

// lateStatement suspends the loader with an insert on its way, which reaches ClickHouse when a standby has long gone on.
func (r *rig) lateStatement() {
	r.newRun("load").launch()
	release := make(chan struct{})
	r.atAnInsert(false, func() bool { r.loader.signal(syscall.SIGSTOP); <-release; return true })
	r.awaitLoaded()
	close(release)
	time.Sleep(wakingTime)
	r.loader.signal(syscall.SIGCONT)
	time.Sleep(wakingTime)
}

// suspend stops a run until a standby has taken over, and then lets it go on from where it was.
func (r *rig) suspend(run *process, role string) {
	r.newRun(role).launch()
	r.underLoad()
	run.signal(syscall.SIGSTOP)
	r.awaitLoaded()
	run.signal(syscall.SIGCONT)
	time.Sleep(wakingTime)
}

func (r *rig) longOutage() {
	r.underLoad()
	r.clickhouseLink.SetDown(true)
	time.Sleep(2 * pastEveryPatience)
	await(r.t, "the pushes to be queued without ClickHouse", r.allSent)
	r.clickhouseLink.SetDown(false)
}

func (r *rig) wrongPassword() {
	r.underLoad()
	r.loader.kill()
	if r.loader.start("RALLYLOG_NATS="+natsURL(wrong, r.natsLink.Address)).exitCode() != 1 {
		r.t.Error("a run that NATS refuses did not fail")
	}
	r.misconfigureLoader()
	r.restart(r.loader)
}

// failingLoader leaves the wrong password in place, so a standby must take over.
func (r *rig) failingLoader() {
	r.underLoad()
	r.loader.kill()
	r.misconfigureLoader()
	r.newRun("load").launch()
	r.awaitLoaded()
	r.restart(r.loader)
}

// misconfigureLoader starts it with the wrong password for ClickHouse.
func (r *rig) misconfigureLoader() {
	r.loader.awaitSaying("Authentication failed", func() { r.loader.launch("RALLYLOG_CLICKHOUSE=" + clickhouseURL(wrong, r.clickhouseLink.Address)) })
	if strings.Contains(r.loader.said(), wrong) {
		r.t.Error("the log shows the password")
	}
}

// fullQueue relies on newRig to have made the queue small.
func (r *rig) fullQueue() {
	r.clickhouseLink.SetDown(true)
	defer r.clickhouseLink.SetDown(false)
	r.feed()
	await(r.t, "the collector to be held up", func() bool {
		_ = r.deliver(r.anyPush)
		return slices.ContainsFunc(r.reports(), func(report pipeline.Report) bool { return strings.Contains(report.Congestion, "maximum messages") })
	})
	if r.random.IntN(2) == 0 {
		r.restart(r.collector)
	}
}

// deleteQueue does so when the checkpoints have moved past packs that are not loaded. An operator
// may make a new stream at once, or leave that to the runs, and may delete the bucket too.
func (r *rig) deleteQueue() {
	const checkpointTime = 11 * time.Second
	client, err := clickhouse.OpenWriter(r.t.Context(), r.stores[0])
	storetest.Must(r.t, err)
	defer client.Close()
	storetest.Must(r.t, client.Exec(r.t.Context(), "RENAME TABLE incoming TO away", nil))
	r.feed()
	time.Sleep(checkpointTime)
	r.collector.awaitSaying("the queue was deleted", func() { r.withNATS(r.replaceQueue) })
	storetest.Must(r.t, client.Exec(r.t.Context(), "RENAME TABLE away TO incoming", nil))
	r.sendAgain() // A push is the one source that a run cannot read again.
}

func (r *rig) replaceQueue(js jetstream.JetStream) error {
	stream, err := js.Stream(r.t.Context(), r.queueName)
	if err != nil {
		return err
	}
	err = js.DeleteStream(r.t.Context(), r.queueName)
	if limit := stream.CachedInfo().Config.MaxMsgs; limit > 0 || r.random.IntN(2) == 0 {
		_ = r.createQueue(js, limit) // A run may be quicker.
	}
	if r.random.IntN(4) == 0 {
		err = errors.Join(err, js.DeleteKeyValue(r.t.Context(), r.queueName))
	}
	return err
}
