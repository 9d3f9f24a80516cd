package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"rallylog/bench/meter"
	"rallylog/internal/sample"
	"rallylog/internal/testkit"
)

// way is a way in, with an input that suits it.
type way struct {
	name string
	form form
	// prepare returns what loads the files in dir into a store whose services are up.
	prepare func(b *testing.B, dir string, size sample.Size) loader
}

type loader func(store) meter.Reading

func waysIn() []way {
	ways := []way{
		{"pipe", oneFile, throughPipe},
		{"push", batches, throughPush},
		{"follow", dailyFiles, throughFollowing},
		{"streams", threadArrays, throughStreams},
		{"postgres", ledgerCSV, throughPostgres},
	}
	for _, f := range forms {
		ways = append(ways, way{f.name, f, throughImport})
	}
	return ways
}

func (w way) measure(b *testing.B) {
	dir, size := w.form.written(b)
	load, s := w.prepare(b, dir, size), storeIn(b, inWork(b, "stores", "way"))
	warm(b, dir)
	record(b, *wayEvents, func() (f figure) {
		remake(b, s.data, func() {
			e := s.open(b)
			defer e.stop()
			f = figureOf(load(s))
			e.expect("SELECT count() FROM events", size.Events)
			e.expect("SELECT count() FROM rejects", 0)
		})
		f["bytes"], f["events"] = float64(size.Bytes), float64(size.Events)
		return f
	})
}

func throughImport(b *testing.B, dir string, _ sample.Size) loader {
	return func(s store) meter.Reading { return meterImport(b, s.data, s.command("import", "--tz", "UTC", dir)) }
}

func throughPipe(b *testing.B, dir string, _ sample.Size) loader {
	return func(s store) meter.Reading {
		file, err := os.Open(filesIn(b, dir)[0])
		must(b, err)
		defer file.Close()
		command := s.command("import", "-")
		command.Stdin = io.MultiReader(file) // The file itself would be no pipe.
		return meterImport(b, s.data, command)
	}
}

func throughPush(b *testing.B, dir string, size sample.Size) loader {
	address := testkit.FreeAddress(b)
	return throughRun(b, size, fmt.Sprintf("[push]\nlisten = %q", address), "", func(run *server) {
		run.await("the push endpoint", func() bool {
			status, _ := testkit.Get(address, "/")
			return status != 0
		})
		postFiles(b, filesIn(b, dir), func(string) string { return "http://bench:" + testkit.PushToken + "@" + address + "/ingest" })
	})
}

func throughFollowing(b *testing.B, dir string, size sample.Size) loader {
	return throughRun(b, size, fmt.Sprintf("[[files]]\npaths = [%q]", filepath.Join(dir, "*")), "", nil)
}

func throughStreams(b *testing.B, dir string, size sample.Size) loader {
	const longPoll = 30 * time.Second
	streams := testkit.StartStreams(b, longPoll)
	var threads []string
	for _, path := range filesIn(b, dir) {
		entries, err := os.ReadFile(path)
		must(b, err)
		threads = append(threads, threadOfFile(path))
		streams.Append(threadOfFile(path), string(entries[1:len(entries)-1]))
	}
	list, err := json.Marshal(threads)
	must(b, err)
	return throughRun(b, size, "[streams]\nthreads = "+string(list), "DURABLE_STREAMS_URL="+streams.Direct, nil)
}

func throughPostgres(b *testing.B, dir string, size sample.Size) loader {
	postgres := testkit.StartPostgres(b)
	file, err := os.Open(filesIn(b, dir)[0])
	must(b, err)
	defer file.Close()
	rows := bufio.NewReader(file)
	header, err := rows.ReadString('\n')
	must(b, err)
	_, err = postgres.Connect().PgConn().CopyFrom(b.Context(), rows, "COPY usage_events ("+header+") FROM STDIN CSV")
	must(b, err)
	postgres.Exec("VACUUM ANALYZE usage_events")
	return throughRun(b, size, "[postgres]", "DATABASE_URL="+postgres.URL, nil)
}

// throughRun times `run` with that configuration and variable, from its start until the views show every event.
func throughRun(b *testing.B, size sample.Size, config, variable string, send func(*server)) loader {
	return func(s store) meter.Reading {
		address, path := testkit.FreeAddress(b), filepath.Join(s.data, "rallylog.toml")
		must(b, os.WriteFile(path, fmt.Appendf(nil, "listen = %q\n%s\n", address, config), 0o600))
		command := s.command("run", "--config", path)
		command.Env = append(command.Env, variable)
		m := startMeter(s.data)
		run := startServer(b, command)
		defer run.stop()
		m.Watch("run", run.pid)
		run.await("the run to be ready", func() bool {
			status, _ := testkit.Get(address, "/metrics")
			return status == http.StatusOK
		})
		if send != nil {
			send(run)
		}
		run.await("the last event", func() bool { return testkit.Metric(b, address, "rallylog_loader_events_total") >= float64(size.Events) })
		return m.Stop()
	}
}

func filesIn(b *testing.B, dir string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "*"))
	must(b, err)
	return paths
}
