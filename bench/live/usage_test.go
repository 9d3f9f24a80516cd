package live

import (
	"fmt"
	"os"
	"strings"
	"time"

	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// clockTick is the unit of CPU time in /proc.
const clockTick = 10 * time.Millisecond

// cpuTime is what a process has used so far.
func (r *rig) cpuTime(pid int) time.Duration {
	// These follow the program's name, from the third field on.
	const user, system = 11, 12
	fields := r.proc(pid, "stat", ") ")
	return time.Duration(r.number(fields[user])+r.number(fields[system])) * clockTick
}

// residentMB is a process's memory now.
func (r *rig) residentMB(pid int) float64 {
	return float64(r.number(r.proc(pid, "status", "VmRSS:")[0])) * 1024 / 1e6
}

// proc returns the words that follow marker in one of a process's files.
func (r *rig) proc(pid int, file, marker string) []string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		r.b.Fatalf("%v: this benchmark needs Linux", err)
	}
	_, rest, _ := strings.Cut(string(text), marker)
	return strings.Fields(rest)
}

func (r *rig) number(text string) (n int64) {
	_, err := fmt.Sscan(text, &n)
	storetest.Must(r.b, err)
	return n
}

// meter follows the run and its embedded services.
type meter struct {
	*rig
	began     time.Time
	rounds    float64
	processes map[string]*usage
}

type usage struct {
	pid    int
	cpu    time.Duration
	peakMB float64
}

func (r *rig) startMeter() *meter {
	m := &meter{rig: r, began: time.Now(), rounds: r.metric("loader_rounds_total"), processes: map[string]*usage{
		"run":        {pid: r.run.Process.Pid},
		"nats":       {pid: testkit.ServicePID(r.b, r.data, "nats")},
		"clickhouse": {pid: testkit.ServicePID(r.b, r.data, "clickhouse")},
	}}
	for _, u := range m.processes {
		u.cpu = r.cpuTime(u.pid)
	}
	return m
}

func (m *meter) sampleMemory() {
	for _, u := range m.processes {
		u.peakMB = max(u.peakMB, m.residentMB(u.pid))
	}
}

func (m *meter) report() {
	elapsed := time.Since(m.began)
	for name, u := range m.processes {
		m.b.ReportMetric(100*float64(m.cpuTime(u.pid)-u.cpu)/float64(elapsed), name+"-%core")
		m.b.ReportMetric(u.peakMB, name+"-MB")
	}
	m.b.ReportMetric((m.metric("loader_rounds_total")-m.rounds)/elapsed.Minutes(), "rounds/min")
	m.b.ReportMetric(0, "ns/op")
}
