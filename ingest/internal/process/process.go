// Package process runs the programs that print a source's logs.
package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"rallylog/ingest"
)

// guardScript leads the program's process group, and ends the group when its
// input closes. The kernel closes that input even if rallylog is killed. A
// parent-death signal would not do: it is Linux only, and misses the children
// that wrangler and npx start.
const guardScript = `trap '' TERM; echo; read _; kill -TERM 0; sleep 2; kill -KILL 0`

const (
	// pipeTimeout ends the wait for a pipe that a process outside the group has inherited.
	pipeTimeout = 4 * time.Second
	// stderrLines is how much of standard error an error quotes.
	stderrLines = 6
	// maxStderrLine is the length at which a line of standard error is left out.
	maxStderrLine = 1024
)

// Program is a command and the environment to run it in.
type Program struct {
	Command []string
	Env     []string
	// Notice, if set, sees each line of standard error, and returns whether it has dealt with it.
	Notice func(line string) bool
}

// With returns the program with more arguments.
func (p Program) With(args ...string) Program {
	p.Command = slices.Concat(p.Command, args)
	return p
}

// Output runs the program to its end, and returns what it printed.
func (p Program) Output(ctx context.Context) (printed []byte, err error) {
	err = p.Run(ctx, func(stdout io.Reader) (err error) {
		printed, err = io.ReadAll(stdout)
		return err
	})
	return printed, err
}

// Run gives the program's output to consume, which should read to the end.
// When ctx ends the program is told to stop, and its last output still arrives.
// No process of its group is left when Run returns.
func (p Program) Run(ctx context.Context, consume func(stdout io.Reader) error) error {
	group, err := newGroup()
	if err != nil {
		return fmt.Errorf("start /bin/sh, which watches over %s: %w", p.Command[0], err)
	}
	defer group.kill()

	cmd := exec.Command(p.Command[0], p.Command[1:]...)
	cmd.Env = p.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group.guard.Process.Pid}
	stdout, stderr, err := start(cmd)
	if err != nil {
		return fmt.Errorf("%w; install it, or set `command` in its section of the configuration", err)
	}
	defer stdout.Close()
	defer stderr.Close()

	stop := func() {
		group.lifeline.Close()
		_ = stderr.SetReadDeadline(time.Now().Add(pipeTimeout))
	}
	defer context.AfterFunc(ctx, func() {
		stop()
		_ = stdout.SetReadDeadline(time.Now().Add(pipeTimeout))
	})()
	exited, complaint := make(chan error, 1), make(chan string, 1)
	stopped := make(chan struct{})
	go func() { exited <- cmd.Wait(); stop(); close(stopped) }()
	go func() { complaint <- p.lastLines(stderr) }()

	readErr := ingest.Guard(func() error { return consume(stdout) })
	var exitErr error
	select {
	case exitErr = <-exited:
	case <-time.After(time.Second):
		stop()
		// It has closed its output but lives on. The exit that our signal causes is no news.
		<-stopped
	}
	said := <-complaint
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exitErr != nil:
		return errors.Join(fmt.Errorf("%s: %w: %s", p.Command[0], exitErr, said), readErr)
	}
	return readErr
}

// start uses pipes of its own, since those of exec close when the program
// exits, with output still unread.
func start(cmd *exec.Cmd) (stdout, stderr *os.File, err error) {
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer stdoutEnd.Close()
	stderr, stderrEnd, err := os.Pipe()
	if err == nil {
		defer stderrEnd.Close()
		cmd.Stdout, cmd.Stderr = stdoutEnd, stderrEnd
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		stderr.Close()
	}
	return stdout, stderr, err
}

func (p Program) lastLines(stderr io.Reader) string {
	var last []string
	lines := bufio.NewReaderSize(stderr, maxStderrLine)
	for overlong := false; ; {
		raw, more, err := lines.ReadLine()
		if err != nil {
			return strings.Join(last, " | ")
		}
		// Part of a line may hold part of a secret, which masking would miss.
		whole := !more && !overlong
		overlong = more
		line := strings.TrimSpace(ansi.Strip(string(raw)))
		if whole && line != "" && (p.Notice == nil || !p.Notice(line)) {
			last = append(last[max(len(last)+1-stderrLines, 0):], line)
		}
	}
}

// group is a process group that lasts as long as its lifeline is open.
type group struct {
	guard    *exec.Cmd
	lifeline io.Closer
}

func newGroup() (*group, error) {
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	ready, err := guard.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	g := &group{guard, lifeline}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

// kill is safe from a reused id, since the guard holds the group's until Wait.
func (g *group) kill() {
	_ = syscall.Kill(-g.guard.Process.Pid, syscall.SIGKILL)
	_ = g.guard.Wait()
}
