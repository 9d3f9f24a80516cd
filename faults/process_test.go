package faults

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"rallylog/internal/storetest"
)

// patience outlasts every timeout of the program, on a busy machine too.
const patience = 3 * time.Minute

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline, wait := time.Now().Add(patience), 10*time.Millisecond; !done(); wait = min(2*wait, 500*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(wait)
	}
}

var (
	portBase   = rand.Int32N(9000)
	portsTaken atomic.Int32
)

// lastingAddress stays free while its server is down: it is below the ports that the system hands out.
func lastingAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 11000+(portBase+portsTaken.Add(1))%9000)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}

// process is a program that a test may kill and start again. All its lives share one log.
type process struct {
	t          testing.TB
	name, log  string
	words, env []string
	command    *exec.Cmd
	ended      chan struct{}
}

func newProcess(t testing.TB, name string, env []string, words ...string) *process {
	p := &process{t: t, name: name, log: filepath.Join(t.TempDir(), "log"), words: words, env: env}
	t.Cleanup(func() {
		if p.command != nil {
			p.kill()
		}
		if said := p.said(); t.Failed() {
			t.Logf("%s said:\n%s", name, said[max(0, len(said)-6000):])
		}
	})
	return p
}

// start takes variables that replace the process's own for this life.
func (p *process) start(env ...string) *process {
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	storetest.Must(p.t, err)
	defer log.Close()
	command, ended := exec.Command(p.words[0], p.words[1:]...), make(chan struct{})
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "RALLYLOG_") })
	command.Env, command.Stdout, command.Stderr = slices.Concat(inherited, p.env, env), log, log
	storetest.Must(p.t, command.Start())
	go func() { _ = command.Wait(); close(ended) }()
	p.command, p.ended = command, ended
	return p
}

func (p *process) said() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// awaitSaying does something, and waits until the process has said words once more than before.
func (p *process) awaitSaying(words string, after func()) {
	p.t.Helper()
	before := strings.Count(p.said(), words)
	after()
	await(p.t, p.name+" to say "+words, func() bool { return strings.Count(p.said(), words) > before })
}

// launch starts a run, and waits until it is up.
func (p *process) launch(env ...string) *process {
	p.t.Helper()
	before := strings.Count(p.said(), "started")
	p.start(env...)
	await(p.t, p.name+" to start", func() bool { p.mustLive(); return strings.Count(p.said(), "started") > before })
	return p
}

func (p *process) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (p *process) mustLive() {
	p.t.Helper()
	if !p.alive() {
		p.t.Fatalf("%s ended by itself: %v", p.name, p.command.ProcessState)
	}
}

func (p *process) signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.ended
}

func (p *process) exitCode() int {
	await(p.t, p.name+" to end", func() bool { return !p.alive() })
	return p.command.ProcessState.ExitCode()
}

// stop ends the test unless the run drains.
func (p *process) stop() {
	p.t.Helper()
	p.mustLive()
	if p.signal(syscall.SIGTERM); p.exitCode() != 0 {
		p.t.Fatalf("%s did not drain: %v", p.name, p.command.ProcessState)
	}
}
