// Package testkit starts real servers, and stand-ins for the hosted ones, on
// loopback. Everything it starts ends with the test.
package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// patience is generous, so that a busy machine fails no test.
const patience = time.Minute

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// FreeAddress returns a loopback address that nothing is listening on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Program finds a program on PATH, or else by the globs. Without it the test is skipped, or in CI fails.
func Program(t testing.TB, name string, globs ...string) string {
	t.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	for _, glob := range globs {
		if paths, _ := filepath.Glob(glob); len(paths) > 0 {
			return paths[len(paths)-1]
		}
	}
	Lacking(t, "the program "+name)
	return ""
}

// Lacking skips the test for want of something, or in CI fails it.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("no test may be skipped in CI, and this one needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// NPM installs a package such as "wrangler@4.178.0" into the user's cache, once,
// and returns the folder that holds its node_modules.
func NPM(t testing.TB, spec string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "rallylog", "test", strings.ReplaceAll(spec, "/", "-"))
	must(t, os.MkdirAll(dir, 0o755))
	lock := flock.New(filepath.Join(dir, "lock"))
	must(t, lock.Lock())
	defer lock.Close()

	installed := filepath.Join(dir, "installed")
	if _, err := os.Stat(installed); err != nil {
		run(t, exec.Command(Program(t, "npm"), "install", "--prefix", dir,
			"--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", spec))
		must(t, os.WriteFile(installed, nil, 0o644))
	}
	return dir
}

func run(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
