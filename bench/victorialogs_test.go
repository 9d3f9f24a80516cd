package bench

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rallylog/bench/meter"
	"rallylog/internal/sample"
	"rallylog/internal/testkit"
)

// victoriaLogsFields tell it where each source has its time and its text.
var victoriaLogsFields = map[string]string{
	"stream":    "_time_field=ts&_msg_field=payload.text,payload.delta,payload.message.content,payload.type",
	"wrangler":  "_time_field=eventTimestamp&_msg_field=logs",
	"conductor": "_time_field=timestamp&_msg_field=message",
	"ledger":    "_time_field=created_at&_msg_field=seam",
	"posthog":   "_time_field=timestamp&_msg_field=event",
}

type victoriaLogs struct {
	*server
	address string
}

func victoriaLogsProgram(b *testing.B) string {
	return peer(b, "victorialogs", "github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs")
}

func startVictoriaLogs(b *testing.B, program, dir string) victoriaLogs {
	v := victoriaLogs{address: testkit.FreeAddress(b)}
	v.server = startServer(b, exec.Command(program, "-storageDataPath", dir, "-httpListenAddr", v.address,
		"-retentionPeriod", "100y", "-futureRetention", "100y"))
	v.await("VictoriaLogs to start", func() bool {
		status, _ := testkit.Get(v.address, "/health")
		return status == http.StatusOK
	})
	return v
}

func (v victoriaLogs) call(path string) string {
	answer, _, err := post("http://"+v.address+path, nil)
	must(v.b, err)
	return strings.TrimSpace(answer)
}

func loadVictoriaLogs(b *testing.B, h history, dir string) meter.Reading {
	program := victoriaLogsProgram(b)
	m := startMeter(dir)
	v := startVictoriaLogs(b, program, dir)
	defer v.stop()
	m.Watch("victorialogs", v.pid)
	postFiles(b, h.files(sample.BusySources...), func(path string) string {
		source := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		return fmt.Sprintf("http://%s/insert/jsonline?extra_fields=source=%s&_stream_fields=source&%s", v.address, source, victoriaLogsFields[source])
	})
	v.call("/internal/force_flush")
	expect(b, "its rows", v.call("/select/logsql/query?query=*|count()+rows"), fmt.Sprintf(`{"rows":"%d"}`, h.Lines))
	return m.Stop()
}

func victoriaLogsBytes(b *testing.B, dir string) int64 {
	v := startVictoriaLogs(b, victoriaLogsProgram(b), dir)
	v.call("/internal/force_merge")
	v.await("the merge", func() bool {
		log, err := os.ReadFile(v.log)
		must(b, err)
		return strings.Contains(string(log), "has been successfully finished")
	})
	v.stop()
	return folderBytes(b, dir)
}
