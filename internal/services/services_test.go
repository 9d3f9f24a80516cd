package services

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/nats-io/nats.go"
)

func TestMain(m *testing.M) {
	HostIfAsked()
	// The engine must not take its zone from whoever starts it.
	os.Setenv("TZ", "Asia/Tokyo")
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T) (*Dir, string) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "data")
	dir := must(Open(path, t.Output()))
	t.Cleanup(func() {
		if err := Stop(context.Background(), path); err != nil {
			t.Error(err)
		}
	})
	return dir, path
}

// ask does not go through Dialer, which would hide a crash by starting the engine again.
func ask(t *testing.T, address, user, password, query string) (answer string, err error) {
	conn := must(clickhouse.Open(&clickhouse.Options{Addr: []string{address}, Auth: clickhouse.Auth{Username: user, Password: password}}))
	defer conn.Close()
	err = conn.QueryRow(t.Context(), query).Scan(&answer)
	return answer, err
}

func running(path, name string) bool {
	vacancy := must(tryLock(filepath.Join(path, name, hostLock), syscall.LOCK_EX))
	defer vacancy.Close()
	return vacancy == nil
}

func awaitStop(t *testing.T, path, name string) {
	for deadline := time.Now().Add(time.Minute); running(path, name); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(name, "is still running")
		}
	}
}

func TestTheEngineOutlivesRefusedLogins(t *testing.T) {
	dir, _ := open(t)
	address := must(dir.Address(t.Context(), ClickHouseNative))
	for user, password := range map[string]string{WriterUser: "wrong", AnalystUser: "", "default": "", "nobody": ""} {
		if _, err := ask(t, address, user, password, "SELECT 'in'"); err == nil {
			t.Errorf("%s got in without its password", user)
		}
	}
	if _, err := ask(t, address, AnalystUser, dir.Analyst, "SELECT toString(sleep(0.3))"); err != nil {
		t.Fatal(err)
	}
}

func TestTheEngineOutlivesClientsThatHangUp(t *testing.T) {
	dir, path := open(t)
	native, http := must(dir.Address(t.Context(), ClickHouseNative)), must(dir.Address(t.Context(), ClickHouseHTTP))
	// The first write to a closed socket draws a reset, and the next one a SIGPIPE.
	query := url.QueryEscape("SELECT sleepEachRow(0.02), randomString(1000000) FROM numbers(10) SETTINGS max_block_size = 1")
	for range 5 {
		conn := must(net.Dial("tcp", http))
		fmt.Fprintf(conn, "GET /?user=%s&password=%s&query=%s HTTP/1.1\r\nHost: x\r\n\r\n", WriterUser, dir.Writer, query)
		conn.Close()
	}
	// Whether the signal hits a thread that would die of it is a matter of timing, so look at the cause too.
	if runtime.GOOS == "linux" {
		pid := must(os.ReadFile(filepath.Join(path, clickhouseName, hostLock)))
		mask := regexp.MustCompile(`SigIgn:\s*(\w+)`).FindSubmatch(must(os.ReadFile("/proc/" + string(pid) + "/status")))[1]
		if must(strconv.ParseUint(string(mask), 16, 64))&(1<<(syscall.SIGPIPE-1)) == 0 {
			t.Error("the engine does not ignore SIGPIPE")
		}
	}
	if _, err := ask(t, native, AnalystUser, dir.Analyst, "SELECT toString(sleep(0.5))"); err != nil {
		t.Fatal(err)
	}
}

func TestTheEngineKeepsUTC(t *testing.T) {
	dir, _ := open(t)
	got, err := ask(t, must(dir.Address(t.Context(), ClickHouseNative)), AnalystUser, dir.Analyst, "SELECT concat(timezone(), ' ', toString(toDateTime(0)))")
	if got != "UTC 1970-01-01 00:00:00" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestServicesArePrivate(t *testing.T) {
	dir, path := open(t)
	address := must(dir.Address(t.Context(), NATS))
	if conn, err := nats.Connect(address); err == nil {
		conn.Close()
		t.Error("NATS asked for no token")
	}
	must(nats.Connect(address, nats.Token(dir.NATS))).Close()
	must(dir.Address(t.Context(), ClickHouseNative))
	for _, name := range []string{"", "credentials.json", natsName, clickhouseName} {
		if mode := must(os.Stat(filepath.Join(path, name))).Mode(); mode&0o077 != 0 {
			t.Errorf("%q has mode %v", name, mode)
		}
	}
}

func TestCommandsShareOneHostThatStopsAfterTheLast(t *testing.T) {
	last, path := open(t)
	addresses := make([]string, 6)
	var starting sync.WaitGroup
	for i := range addresses {
		starting.Go(func() {
			dir := must(Open(path, io.Discard))
			defer dir.Close()
			addresses[i] = must(dir.Address(t.Context(), ClickHouseNative)) + must(dir.Address(t.Context(), NATS))
		})
	}
	want := must(last.Address(t.Context(), ClickHouseNative)) + must(last.Address(t.Context(), NATS))
	starting.Wait()
	for _, got := range addresses {
		if got != want {
			t.Fatalf("got %s and %s", got, want)
		}
	}
	last.nats.release()
	if awaitStop(t, path, natsName); !running(path, clickhouseName) {
		t.Error("ClickHouse stopped while it was in use")
	}
	last.Close()
	awaitStop(t, path, clickhouseName)
}

func TestADialRestartsAKilledHost(t *testing.T) {
	dir, path := open(t)
	must(dir.Address(t.Context(), ClickHouseNative))
	if err := signalHost(filepath.Join(path, clickhouseName), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	awaitStop(t, path, clickhouseName)
	if _, err := ask(t, must(dir.Address(t.Context(), ClickHouseNative)), WriterUser, dir.Writer, "SELECT 'up'"); err != nil {
		t.Fatal(err)
	}
}

func TestAnEngineThatCannotLoadSaysWhy(t *testing.T) {
	t.Setenv(libraryVariable, filepath.Join(t.TempDir(), "missing.so"))
	dir := must(Open(t.TempDir(), io.Discard))
	defer dir.Close()
	if _, err := dir.Address(t.Context(), ClickHouseNative); err == nil || !strings.Contains(err.Error(), "missing.so") || !strings.Contains(err.Error(), libraryVariable) {
		t.Errorf("got %v", err)
	}
}

func TestAnArchiveWithAnotherChecksumIsRefused(t *testing.T) {
	archive := filepath.Join(t.TempDir(), "engine.tgz")
	must(0, os.WriteFile(archive, []byte("not the engine"), 0o600))
	if err := unpack(archive, enginePackages["linux/amd64"].sha512, archive+".so"); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
}
