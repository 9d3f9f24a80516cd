package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// running is a `rallylog run` in the background.
type running struct {
	*exec.Cmd
	t    testing.TB
	said *transcript
}

// startRun returns once the run is up.
func (u *user) startRun(flags ...string) running {
	u.t.Helper()
	command := u.command(append([]string{"run"}, flags...)...)
	r := running{command, u.t, u.start(command)}
	u.t.Cleanup(func() {
		if u.t.Failed() {
			u.t.Logf("run said:\n%s", r.said)
		}
	})
	r.awaitSaying("started")
	return r
}

func (r running) awaitSaying(words string) {
	r.t.Helper()
	testkit.Eventually(r.t, "run to say "+words, func() bool { return strings.Contains(r.said.String(), words) })
}

func (r running) signal(signal syscall.Signal) { storetest.Must(r.t, r.Process.Signal(signal)) }

func (r running) kill() {
	r.signal(syscall.SIGKILL)
	_ = r.Wait()
}

// stop ends the test unless the run drains and exits 0.
func (r running) stop() {
	r.t.Helper()
	r.signal(syscall.SIGTERM)
	storetest.Must(r.t, r.Wait())
}

// parts returns the rows of status or doctor, by name.
func (u *user) parts(command string) map[string]map[string]any {
	u.t.Helper()
	out, _ := u.run(0, command, "--format", "json")
	var rows []map[string]any
	storetest.Must(u.t, json.Unmarshal([]byte(out), &rows))
	named := map[string]map[string]any{}
	for _, row := range rows {
		named[row["name"].(string)] = row
	}
	return named
}

// awaitState returns the row of status once it has that state.
func (u *user) awaitState(name, state string) (row map[string]any) {
	u.t.Helper()
	u.await(state, func() string { row = u.parts("status")[name]; return fmt.Sprint(row["state"]) })
	return row
}

// pusher is a user whose only source is the push endpoint.
type pusher struct {
	*user
	listen, push string
	accepted     int
}

func newPusher(t *testing.T) *pusher {
	p := &pusher{user: newUser(t), listen: testkit.FreeAddress(t), push: testkit.FreeAddress(t)}
	p.env = []string{"RALLYLOG_PUSH_TOKEN=" + testkit.PushToken}
	p.write("rallylog.toml", fmt.Sprintf("listen = %q\n[push]\nlisten = %q\n", p.listen, p.push))
	return p
}

// send repeats a new line until it is accepted.
func (p *pusher) send() {
	p.t.Helper()
	line := []byte(testkit.FlyRecord(fmt.Sprint("line ", p.accepted), time.Now()))
	testkit.Eventually(p.t, "a 200", func() bool { return testkit.Push(p.push, line) == http.StatusOK })
	p.accepted++
}

func (p *pusher) awaitLoaded() {
	p.t.Helper()
	p.await(fmt.Sprint(p.accepted), func() string { return p.sql("SELECT count() FROM events") })
}

func (p *pusher) awaitProbe(path string, want int) {
	p.t.Helper()
	p.await(fmt.Sprint(want), func() string { status, _ := testkit.Get(p.listen, path); return fmt.Sprint(status) })
}

// useOutsideServers puts a link that can be cut in front of each server, and returns their passwords.
func (p *pusher) useOutsideServers() (nats, clickhouse *testkit.Link, secrets []string) {
	dir, err := services.Open(storetest.Dir(p.t), io.Discard)
	storetest.Must(p.t, err)
	p.t.Cleanup(dir.Close)
	link := func(port services.Port) *testkit.Link {
		address, err := dir.Address(p.t.Context(), port)
		storetest.Must(p.t, err)
		return testkit.NewLink(p.t, address)
	}
	nats, clickhouse = link(services.NATS), link(services.ClickHouseNative)
	p.env = append(p.env, "RALLYLOG_NATS=nats://"+dir.NATS+"@"+nats.Address,
		fmt.Sprintf("RALLYLOG_CLICKHOUSE=clickhouse://%s:%s@%s/%s", services.WriterUser, dir.Writer, clickhouse.Address, services.Database))
	return nats, clickhouse, []string{dir.NATS, dir.Writer, testkit.PushToken}
}

func TestInitNeverOverwrites(t *testing.T) {
	u := newUser(t)
	_, said := u.run(1, "run")
	mentions(t, said, "no source is configured", "rallylog init")
	u.run(0, "init")
	_, said = u.run(1, "run")
	mentions(t, said, "uncomment a section")

	const edited = "[push]\ntoken = 'hunter2'\n"
	u.write("rallylog.toml", edited)
	_, said = u.run(1, "init")
	mentions(t, said, "exists already")
	if text, _ := os.ReadFile(filepath.Join(u.folder, "rallylog.toml")); string(text) != edited {
		t.Errorf("the file now holds %q", text)
	}
	_, said = u.run(1, "run")
	mentions(t, said, "rallylog.toml:2: unknown key push.token")
	omits(t, said, "hunter2")
}

func TestRunSaysWhenItsPortIsTaken(t *testing.T) {
	p := newPusher(t)
	squatter, err := net.Listen("tcp", p.listen)
	storetest.Must(t, err)
	defer squatter.Close()
	_, said := p.run(1, "run")
	mentions(t, said, p.listen, "set `listen`")
	out, _ := p.run(1, "doctor")
	mentions(t, out, p.listen, "set `listen`")
}

func TestRunsShareAStore(t *testing.T) {
	p := newPusher(t)
	out, _ := p.run(0, "status")
	mentions(t, out, "no `rallylog run` is running")
	_, said := p.run(1, "run", "--role", "colect")
	mentions(t, said, `no role "colect"`, "collect, load, serve")

	p.write("rallylog.toml", fmt.Sprintf("listen = '127.0.0.1:0'\n[push]\nlisten = %q\n[[files]]\npaths = ['*.log']\n[tether]\npaths = ['*.db']\n", p.push))
	p.write("empty.log", "")
	// awaitFollowers waits for the states of "files", one for each run, oldest first.
	awaitFollowers := func(want string) {
		p.await(want, func() string {
			out, _ := p.run(0, "status", "--format", "csv")
			return strings.Join(regexp.MustCompile(`(?m)^files,\w+`).FindAllString(out, -1), " ")
		})
	}
	first := p.startRun("--role", "collect", "--listen", p.listen)
	p.send()
	p.awaitProbe("/readyz", http.StatusOK)
	p.awaitProbe("/static/app.js", http.StatusNotFound)
	if p.awaitState("loader", "stopped"); p.parts("status")["queue"]["packs"] == 0.0 {
		t.Error("a run that only collects has loaded")
	}
	awaitFollowers("files,running")
	second := p.startRun("--role", "collect,load")
	awaitFollowers("files,running files,standby")
	p.awaitState("tether", "standby")
	p.awaitState("loader", "running")
	p.startRun("--role", "load", "--role", "serve")
	testkit.Eventually(t, "a second loader", func() bool {
		out, _ = p.run(0, "status")
		return strings.Contains(out, "roles: load, serve; its loader stands by")
	})

	// A suspended run is replaced, and stands by when it wakes.
	first.signal(syscall.SIGSTOP)
	second.awaitSaying(`collecting	{"collector": "files"}`)
	first.signal(syscall.SIGCONT)
	awaitFollowers("files,standby files,running")
	second.kill()
	awaitFollowers("files,running")
	p.send()
	p.awaitLoaded()
	first.stop()
}

func TestRunDrainsIntoTheViews(t *testing.T) {
	p := newPusher(t)
	run := p.startRun()
	p.send()
	p.send()
	if events := testkit.Metric(t, p.listen, `rallylog_collector_events_total{collector="push"}`); events != 2 {
		t.Errorf("the metric counts %v events", events)
	}
	run.stop()
	if packs := p.parts("status")["queue"]["packs"]; packs != 0.0 {
		t.Errorf("%v packs are left", packs)
	}
	p.expect("SELECT count() FROM events", "2")
}

func TestRunOutlivesItsEmbeddedServices(t *testing.T) {
	p := newPusher(t)
	run := p.startRun()
	for _, service := range []string{"nats", "clickhouse", "nats"} {
		p.send()
		storetest.Must(t, syscall.Kill(testkit.ServicePID(t, p.data, service), syscall.SIGKILL))
		p.send()
		// Not by a query, which would restart the service itself.
		testkit.Eventually(t, "an empty queue", func() bool { return testkit.Metric(t, p.listen, "rallylog_queue_packs") == 0 })
	}
	p.awaitState("run", "running")
	p.awaitLoaded()
	run.stop()
}

func TestRunRidesOutOutagesOfOutsideServers(t *testing.T) {
	p := newPusher(t)
	nats, clickhouse, secrets := p.useOutsideServers()
	clickhouse.SetDown(true)
	run := p.startRun()
	p.send()
	mentions(t, fmt.Sprint(p.awaitState("loader", "retrying")["message"]), "ClickHouse")
	p.awaitProbe("/readyz", http.StatusOK)
	if p.parts("status")["queue"]["packs"] == 0.0 || testkit.Metric(t, p.listen, "rallylog_loader_up") != 0 {
		t.Error("the outage of ClickHouse does not show")
	}
	diagnosis, _ := p.run(1, "doctor")
	mentions(t, diagnosis, "RALLYLOG_CLICKHOUSE")
	clickhouse.SetDown(false)
	p.awaitState("loader", "running")
	p.awaitLoaded()

	nats.SetDown(true)
	p.awaitProbe("/readyz", http.StatusServiceUnavailable)
	p.awaitProbe("/healthz", http.StatusOK)
	if status := testkit.Push(p.push, []byte(testkit.FlyRecord("refused", time.Now()))); status != http.StatusServiceUnavailable {
		t.Errorf("a push without NATS got %d", status)
	}
	run.awaitSaying("the queue takes nothing")
	_, complaint := p.run(1, "status")
	_, metrics := testkit.Get(p.listen, "/metrics")
	mentions(t, metrics, "rallylog_queue_up 0")
	nats.SetDown(false)
	p.send()
	p.awaitLoaded()

	// A stop without ClickHouse leaves the rest queued for the next run.
	clickhouse.SetDown(true)
	p.send()
	p.awaitState("loader", "retrying")
	run.stop()
	mentions(t, run.said.String(), "stays queued for the next")
	clickhouse.SetDown(false)
	p.startRun().stop()
	p.awaitLoaded()
	omits(t, run.said.String()+diagnosis+complaint+metrics, secrets...)
}
