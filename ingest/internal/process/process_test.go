package process

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"rallylog/internal/testkit"
)

func shell(script string) Program {
	return Program{Command: []string{"/bin/sh", "-c", script}, Env: os.Environ()}
}

func TestAnErrorQuotesTheEndOfStandardError(t *testing.T) {
	printed, err := shell(`echo out; seq 100 >&2; printf '\033[31mnot logged in\033[0m\n' >&2; exit 3`).Output(t.Context())
	if string(printed) != "out\n" || err == nil || !strings.HasSuffix(err.Error(), "exit status 3: 96 | 97 | 98 | 99 | 100 | not logged in") {
		t.Errorf("got %q and %v", printed, err)
	}
}

func TestAMissingProgramSaysWhatToDo(t *testing.T) {
	if _, err := (Program{Command: []string{"no-such-program"}}).Output(t.Context()); err == nil || !strings.Contains(err.Error(), "install it") {
		t.Errorf("got %v", err)
	}
}

func TestTheLastOutputOfAStoppedProgramArrives(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var rest []byte
	_ = shell(`trap 'echo farewell; exit' TERM; echo ready; while :; do sleep 0.05; done`).Run(ctx, func(stdout io.Reader) (err error) {
		lines := bufio.NewReader(stdout)
		_, _ = lines.ReadString('\n')
		stop()
		rest, err = io.ReadAll(lines)
		return err
	})
	if string(rest) != "farewell\n" {
		t.Errorf("got %q", rest)
	}
}

// The grandchild ignores SIGTERM, and holds a connection that shows when it is gone.
func TestGrandchildrenEndWhenWeAreKilled(t *testing.T) {
	const variable = "PROCESS_TEST_PORT"
	if os.Getenv(variable) != "" {
		_, _ = shell(`node -e 'process.on("SIGTERM", () => {}); net.connect(process.env.` + variable + `, "127.0.0.1")' & wait`).Output(t.Context())
		return
	}
	testkit.Program(t, "node")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	parent := exec.Command(os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), variable+"="+port)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	grandchild, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer grandchild.Close()
	_ = parent.Process.Kill()
	_ = parent.Wait()
	gone := make(chan bool, 1)
	go func() { _, _ = io.Copy(io.Discard, grandchild); gone <- true }()
	testkit.Eventually(t, "the grandchild to end", func() bool { return len(gone) > 0 })
}
