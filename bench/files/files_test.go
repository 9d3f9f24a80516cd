// Package files measures the built program on a large synthetic history: its
// import, the commands that read it, and its dashboards in a browser.
package files

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"rallylog/dashboards"
	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/internal/testkit/browser"
	"rallylog/queries"
)

var rallies = flag.Int("rallies", 60_000, "how many rallies the history has, at about 17 events each")

const (
	token = "a-token-made-up-for-benchmarks"
	// indexing is ample time for the text index that the first search has built.
	indexing = 10 * time.Second
	// longRally is how many tools the longest rally calls. Each is two entries.
	longRally = 2500
)

// store is a data directory, and the program that uses it.
type store struct{ program, data string }

func (s store) command(args ...string) *exec.Cmd {
	command := exec.Command(s.program, append(args, "--data", s.data)...)
	command.Env = append(os.Environ(), "RALLYLOG_CONFIG=", "RALLYLOG_NATS=", "RALLYLOG_CLICKHOUSE=", "RALLYLOG_LIBRARY=", "RALLYLOG_WEB_TOKEN="+token)
	return command
}

func (s store) run(b *testing.B, args ...string) {
	if output, err := s.command(args...).CombinedOutput(); err != nil {
		b.Fatalf("%q: %v\n%.2000s", args, err, output)
	}
}

func BenchmarkFiles(b *testing.B) {
	h, expected := sample.Generate(5, *rallies)
	long := h.Thread("long").Chat("ann", "go").Named("long").Signal("started", "long")
	for range longRally {
		long.After(10*time.Millisecond).Tool("marco", "read_file", "some lines of a file", false)
	}
	long.Reply("marco", "done").Signal("completed", "long")
	captures, s := b.TempDir(), store{program: testkit.Build(b)}
	storetest.Must(b, h.Write(captures))

	parent := b
	b.Run("import", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			s.data = storetest.Dir(parent)
			b.StartTimer()
			s.run(b, "import", captures)
			b.StopTimer()
			storetest.Must(b, services.Stop(b.Context(), s.data))
			b.StartTimer()
		}
	})
	origin := s.serve(b)
	s.run(b, "search", "anything")
	time.Sleep(indexing)
	middle := expected[len(expected)/2]
	b.Run("command", func(b *testing.B) { s.commands(b, middle) })
	b.Run("page", func(b *testing.B) { pages(b, origin, middle) })
}

// serve also keeps the services up between commands.
func (s store) serve(b *testing.B) (origin string) {
	address := testkit.FreeAddress(b)
	command := s.command("serve", "--listen", address)
	out, err := command.StdoutPipe()
	storetest.Must(b, err)
	storetest.Must(b, command.Start())
	b.Cleanup(func() {
		storetest.Must(b, command.Process.Signal(syscall.SIGTERM))
		storetest.Must(b, command.Wait())
	})
	var link string
	_, err = fmt.Fscanln(out, &link)
	storetest.Must(b, err)
	return "http://" + address
}

func (s store) commands(b *testing.B, one sample.Expected) {
	commands := [][]string{{"rally", one.ID}, {"diagnose", "long"}, {"report"}, {"search", "credits"}, {"sql", "SELECT 1"}}
	all, err := queries.All("")
	storetest.Must(b, err)
	for _, query := range all {
		if query.Param("since") != nil {
			commands = append(commands, []string{"query", query.Name, "--since", "2026-06-04", "--until", "2026-06-05"})
		}
	}
	for _, args := range commands {
		b.Run(strings.Join(args[:map[bool]int{true: 2, false: 1}[args[0] == "query"]], "/"), func(b *testing.B) {
			for b.Loop() {
				s.run(b, args...)
			}
		})
	}
}

// pages times each from the start of a fresh navigation until all that it shows has loaded.
func pages(b *testing.B, origin string, one sample.Expected) {
	saved, err := queries.All("")
	storetest.Must(b, err)
	all, err := dashboards.All("", saved)
	storetest.Must(b, err)
	paths := [][2]string{{"rally", "/rally/" + one.ID}, {"long_rally", "/rally/long"}, {"thread", "/thread/" + one.Thread}}
	for _, d := range all {
		if d.Name != "thread" {
			paths = append(paths, [2]string{d.Name + "/day", "/d/" + d.Name}, [2]string{d.Name + "/all", "/d/" + d.Name + "?last=9999w"})
		}
	}
	window := browser.Start(b)
	window.Open(origin + "/?token=" + token)
	for _, path := range paths {
		b.Run(path[0], func(b *testing.B) {
			for b.Loop() {
				window.Open(origin + path[1])
			}
			if problem := window.Text(".problem"); problem != "" {
				b.Fatal(problem)
			}
		})
	}
}
