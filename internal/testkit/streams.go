package testkit

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// streamsScript ends when its input closes, so it cannot outlive the test. The server looks for an offset from a
// stream's start. In a benchmark it looks from the end, or it would take ever more of the cores that are being measured.
const streamsScript = `import {DurableStreamTestServer} from "@durable-streams/server";
const server = new DurableStreamTestServer({host: "127.0.0.1", port: 0, longPollTimeout: Number(process.argv[1])});
if (process.argv[2] === "true") server.store.findOffsetIndex = ({messages}, offset) => {
  let at = messages.length;
  while (at > 0 && messages[at - 1].offset > offset) at--;
  return at < messages.length ? at : -1;
};
console.log(await server.start());
process.stdin.on("end", () => process.exit()).resume();`

const streamsPath = "/v1/stream"

// Streams is the Durable Streams reference server.
type Streams struct {
	*Link
	// URL is the value for DURABLE_STREAMS_URL, through the Link. Direct goes around it.
	URL, Direct string

	t      testing.TB
	origin string
}

// StartStreams starts a server whose long polls end after longPoll.
func StartStreams(t testing.TB, longPoll time.Duration) *Streams {
	t.Helper()
	_, benchmark := t.(*testing.B)
	node := exec.Command(Program(t, "node"), "--input-type=module", "-e", streamsScript, fmt.Sprint(longPoll.Milliseconds()), fmt.Sprint(benchmark))
	node.Dir, node.Stderr = NPM(t, "@durable-streams/server@0.3.7"), os.Stderr
	stdin, err := node.StdinPipe()
	must(t, err)
	stdout, err := node.StdoutPipe()
	must(t, err)
	must(t, node.Start())
	t.Cleanup(func() { stdin.Close(); _ = node.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)

	origin := strings.TrimSpace(line)
	link := NewLink(t, strings.TrimPrefix(origin, "http://"))
	return &Streams{Link: link, URL: "http://" + link.Address + streamsPath, Direct: origin + streamsPath, t: t, origin: origin}
}

func streamPath(thread string) string { return streamsPath + "/arbe-thread-" + thread }

func (s *Streams) send(method, path, body string, header http.Header) int {
	s.t.Helper()
	header.Set("Content-Type", "application/json")
	status, answer := fetch(method, s.origin+path, []byte(body), header)
	if status == 0 || status >= http.StatusMultipleChoices && status != http.StatusNotFound {
		s.t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	return status
}

// Append adds entries, each a JSON object, to a thread's stream, which it creates if need be.
func (s *Streams) Append(thread string, entries ...string) {
	s.t.Helper()
	body := "[" + strings.Join(entries, ",") + "]"
	if s.send(http.MethodPost, streamPath(thread), body, http.Header{}) == http.StatusNotFound {
		s.send(http.MethodPut, streamPath(thread), body, http.Header{})
	}
}

// End closes a thread's stream.
func (s *Streams) End(thread string) {
	s.send(http.MethodPost, streamPath(thread), "", http.Header{"Stream-Closed": {"true"}})
}

// Delete removes a thread's stream.
func (s *Streams) Delete(thread string) {
	s.send(http.MethodDelete, streamPath(thread), "", http.Header{})
}

// Fault is what the server does to the next Count reads of a stream.
type Fault struct {
	Count             int `json:"count,omitempty"`
	Status            int `json:"status,omitempty"`
	RetryAfter        int `json:"retryAfter,omitempty"`
	TruncateBodyBytes int `json:"truncateBodyBytes,omitempty"`
}

// Inject arms a fault.
func (s *Streams) Inject(thread string, fault Fault) {
	body, err := json.Marshal(struct {
		Fault
		Path   string `json:"path"`
		Method string `json:"method"`
	}{fault, streamPath(thread), http.MethodGet})
	must(s.t, err)
	s.send(http.MethodPost, "/_test/inject-error", string(body), http.Header{})
}
