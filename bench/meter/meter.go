// Package meter measures the CPU time and memory of a group of processes, on Linux.
package meter

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// clockTick is the unit of CPU time in /proc.
	clockTick = 10 * time.Millisecond
	interval  = 20 * time.Millisecond
)

// Usage is what was used while a Meter ran.
type Usage struct {
	CPU time.Duration
	// Peak is the most resident memory at any one time, in bytes.
	Peak int64
}

// Reading is the usage of all the processes together, and of each by name.
type Reading struct {
	Usage
	Wall time.Duration
	Each map[string]Usage
}

// Meter samples the processes that it watches until it is stopped.
type Meter struct {
	began time.Time
	stop  chan struct{}

	mu        sync.Mutex
	processes map[string]*process
	peak      int64
}

type process struct {
	Usage
	// pid is 0 while the process has yet to start.
	pid    func() int
	before time.Duration
}

// Start starts the clock.
func Start() *Meter {
	m := &Meter{began: time.Now(), stop: make(chan struct{}), processes: map[string]*process{}}
	go func() {
		for tick := time.Tick(interval); ; m.Sample() {
			select {
			case <-tick:
			case <-m.stop:
				return
			}
		}
	}()
	return m
}

// Watch adds a running process.
func (m *Meter) Watch(name string, pid int) { m.watch(name, func() int { return pid }) }

// WatchServices adds the embedded services of a data directory, which may start later or never.
func (m *Meter) WatchServices(data string) {
	for _, name := range []string{"nats", "clickhouse"} {
		m.watch(name, func() int {
			text, _ := os.ReadFile(filepath.Join(data, name, "host.lock"))
			pid, _ := strconv.Atoi(string(text))
			return pid
		})
	}
}

func (m *Meter) watch(name string, pid func() int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before, _ := read(pid())
	m.processes[name] = &process{pid: pid, before: before}
}

// Run watches a command from its start to its end.
func (m *Meter) Run(name string, command *exec.Cmd) error {
	if err := command.Start(); err != nil {
		return err
	}
	m.Watch(name, command.Process.Pid)
	err := command.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.processes[name].CPU = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return err
}

// Sample looks at the processes now, as the meter does many times a second.
func (m *Meter) Sample() {
	m.mu.Lock()
	defer m.mu.Unlock()
	var all int64
	for _, p := range m.processes {
		cpu, resident := read(p.pid())
		p.CPU, p.Peak = max(p.CPU, cpu-p.before), max(p.Peak, resident)
		all += resident
	}
	m.peak = max(m.peak, all)
}

// Stop returns what was used since Start.
func (m *Meter) Stop() Reading {
	reading := Reading{Wall: time.Since(m.began), Each: map[string]Usage{}}
	m.stop <- struct{}{}
	m.Sample()
	reading.Peak = m.peak
	for name, p := range m.processes {
		reading.Each[name] = p.Usage
		reading.CPU += p.CPU
	}
	return reading
}

// read returns zeros for a process that is not there.
func read(pid int) (cpu time.Duration, resident int64) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, 0
	}
	// These follow the program's name, from the third field on.
	const user, system, pages = 11, 12, 21
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(fields[field], 10, 64)
		return n
	}
	return time.Duration(number(user)+number(system)) * clockTick, number(pages) * int64(os.Getpagesize())
}
