package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"rallylog/internal/storetest"
)

const actAsProgram = "RALLYLOG_TEST_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(actAsProgram) != "" {
		os.Unsetenv(actAsProgram)
		main()
	}
	storetest.Main(m)
}

// user runs the program as a person would: as a process, in a folder, with a data directory.
type user struct {
	t            testing.TB
	folder, data string
	env          []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return userOf(t)
}

func userOf(t testing.TB) *user { return &user{t: t, folder: t.TempDir(), data: storetest.Dir(t)} }

func (u *user) command(args ...string) *exec.Cmd {
	program, err := os.Executable()
	storetest.Must(u.t, err)
	command := exec.Command(program, args...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "RALLYLOG_") {
			command.Env = append(command.Env, variable)
		}
	}
	command.Dir, command.Env = u.folder, append(append(command.Env, actAsProgram+"=1", "RALLYLOG_DATA="+u.data), u.env...)
	return command
}

// run returns stdout and stderr, and ends the test unless the exit code is code.
func (u *user) run(code int, args ...string) (stdout, stderr string) {
	u.t.Helper()
	var out, messages bytes.Buffer
	command := u.command(args...)
	command.Stdout, command.Stderr = &out, &messages
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) || command.ProcessState.ExitCode() != code {
		u.t.Fatalf("%q: %v, want exit code %d\n%s%s", args, err, code, &out, &messages)
	}
	return out.String(), messages.String()
}

// start runs a command in the background, until the test ends at the latest.
func (u *user) start(command *exec.Cmd) *transcript {
	said := new(transcript)
	if command.Stdout == nil {
		command.Stdout, command.Stderr = said, said
	}
	storetest.Must(u.t, command.Start())
	u.t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return said
}

// transcript can be read while a process writes to it.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// sql returns a query's rows as CSV, without the header.
func (u *user) sql(query string) string {
	u.t.Helper()
	out, _ := u.run(0, "sql", "--format", "csv", query)
	_, rows, _ := strings.Cut(out, "\n")
	return strings.TrimSuffix(rows, "\n")
}

func (u *user) expect(query, want string) {
	u.t.Helper()
	if got := u.sql(query); got != want {
		u.t.Errorf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

// await ends the test unless get comes to return want.
func (u *user) await(want string, get func() string) {
	u.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		got := get()
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			u.t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func (u *user) write(name, content string) string {
	path := filepath.Join(u.folder, name)
	storetest.Must(u.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
	return name
}

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func omits(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.2000s", part, text)
		}
	}
}
