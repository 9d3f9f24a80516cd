// Package live measures `rallylog run`: the built program, with every source on
// at its defaults, against the Durable Streams reference server and Postgres.
package live

import (
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

var (
	length  = flag.Duration("length", 2*time.Minute, "how long each benchmark measures")
	store   = flag.String("store", "", "start from a copy of this data `directory`, and not from an empty one")
	logPath = flag.String("log", "", "write the output of `run -v`, with each step's time, to this `file`")
)

// longPoll is the reference server's default.
const longPoll = 30 * time.Second

// rig is a platform, and a run that collects from it.
type rig struct {
	*testkit.Platform
	b    *testing.B
	data string
	run  *exec.Cmd
}

func newRig(b *testing.B) *rig {
	r := &rig{Platform: testkit.StartPlatform(b, longPoll), b: b, data: storetest.Dir(b)}
	if *store != "" {
		storetest.Must(b, exec.Command("cp", "-a", *store+"/.", r.data).Run())
		syscall.Sync() // The run's own syncs would wait for the copy.
	}
	folder := b.TempDir()
	storetest.Must(b, os.WriteFile(filepath.Join(folder, "rallylog.toml"), []byte(r.Config(nil)), 0o600))
	r.run = exec.Command(testkit.Build(b), "run", "--data", r.data)
	r.run.Dir, r.run.Stderr = folder, b.Output()
	r.run.Env = append(append(os.Environ(), "RALLYLOG_CONFIG=", "RALLYLOG_NATS=", "RALLYLOG_CLICKHOUSE="), r.Environment()...)
	if *logPath != "" {
		log, err := os.Create(*logPath)
		storetest.Must(b, err)
		b.Cleanup(func() { log.Close() })
		r.run.Args, r.run.Stderr = append(r.run.Args, "-v"), log
	}
	return r
}

// start returns once the run has loaded that many events, and has emptied its queue.
func (r *rig) start(events int) {
	storetest.Must(r.b, r.run.Start())
	r.b.Cleanup(func() {
		storetest.Must(r.b, r.run.Process.Signal(syscall.SIGTERM))
		storetest.Must(r.b, r.run.Wait())
	})
	testkit.Eventually(r.b, "the backfill", func() bool {
		time.Sleep(time.Second)
		status, _ := testkit.Get(r.Listen, "/readyz")
		return status == http.StatusOK && r.metric("loader_events_total") >= float64(events) && r.metric("queue_packs") == 0
	})
}

func (r *rig) metric(name string) float64 { return testkit.Metric(r.b, r.Listen, "rallylog_"+name) }
