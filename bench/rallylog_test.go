package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rallylog/bench/meter"
	"rallylog/internal/services"
	"rallylog/internal/testkit"
)

const webToken = "a-token-made-up-for-benchmarks"

// store is a data directory, and the program that uses it.
type store struct{ program, data string }

func storeIn(b *testing.B, data string) store {
	if *program == "" {
		built := inWork(b, "bin", "rallylog")
		run(b, exec.Command("go", "build", "-o", built, "rallylog/cmd/rallylog"))
		*program = built
	}
	return store{*program, data}
}

func (s store) command(args ...string) *exec.Cmd {
	command := exec.Command(s.program, append([]string{"--data", s.data}, args...)...)
	command.Env = append(os.Environ(), "RALLYLOG_CONFIG=", "RALLYLOG_NATS=", "RALLYLOG_CLICKHOUSE=", "RALLYLOG_LIBRARY=",
		"RALLYLOG_WEB_TOKEN="+webToken, "RALLYLOG_PUSH_TOKEN="+testkit.PushToken)
	return command
}

// open has the program itself start the services, and keeps them up.
func (s store) open(b *testing.B) *engine {
	run(b, s.command("sql", "SELECT 1"))
	e := openEngine(b, s.data)
	e.listening(services.NATS)
	return e
}

func meterImport(b *testing.B, data string, command *exec.Cmd) meter.Reading {
	var output strings.Builder
	command.Stdout, command.Stderr = &output, &output
	m := startMeter(data)
	if err := m.Run("import", command); err != nil {
		b.Fatalf("%s: %v\n%.2000s", command, err, output.String())
	}
	return m.Stop()
}

func loadRallylog(b *testing.B, h history, dir string) meter.Reading {
	s := storeIn(b, dir)
	reading := meterImport(b, dir, s.command("import", h.dir))
	e := s.open(b)
	defer e.stop()
	e.expect("SELECT count() FROM events", h.Events)
	e.expect("SELECT toDate(ts) AS day, toInt64(sum(cost_usd) * 1000000) FROM charges GROUP BY day ORDER BY day", h.spendByDay())
	e.expect("SELECT toDate(started_at) AS day, toString(outcome) AS name, count() FROM rallies GROUP BY day, name ORDER BY day, name", h.outcomesByDay())
	return reading
}

func rallylogBytes(b *testing.B, dir string) int64 {
	return storeIn(b, dir).open(b).mergedBytes() + folderBytes(b, filepath.Join(dir, "nats"))
}
