package testkit

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// PushToken is the value for RALLYLOG_PUSH_TOKEN.
const PushToken = "a-token-made-up-for-tests"

// client keeps enough connections for a benchmark's writers, and drops them before Node does.
var client = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 1024, IdleConnTimeout: time.Second}}

// fetch returns a status of 0 if there is no answer.
func fetch(method, url string, body []byte, header http.Header) (status int, answer string) {
	req, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	req.Header = header
	resp, err := client.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

// Get asks the server at address for path. The status is 0 if there is no answer.
func Get(address, path string) (status int, answer string) {
	return fetch(http.MethodGet, "http://"+address+path, nil, http.Header{})
}

// Push posts body to the push endpoint at address, and returns the status, or 0.
func Push(address string, body []byte) int {
	status, _ := fetch(http.MethodPost, "http://"+address+"/ingest", body, http.Header{"Authorization": {"Bearer " + PushToken}})
	return status
}

// Metric returns the value of a series, such as `name{label="x"}`, from the run at address.
func Metric(t testing.TB, address, series string) float64 {
	t.Helper()
	_, text := Get(address, "/metrics")
	_, rest, found := strings.Cut(text, "\n"+series+" ")
	if !found {
		t.Fatalf("no %s in:\n%s", series, text)
	}
	number, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(number, 64)
	must(t, err)
	return value
}

// ServicePID returns the process id of a data directory's "nats" or "clickhouse".
func ServicePID(t testing.TB, dataDir, service string) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dataDir, service, "host.lock"))
	must(t, err)
	pid, err := strconv.Atoi(string(text))
	must(t, err)
	return pid
}

// Build returns the path of a newly built rallylog.
func Build(t testing.TB) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "rallylog")
	run(t, exec.Command("go", "build", "-o", program, "rallylog/cmd/rallylog"))
	return program
}
