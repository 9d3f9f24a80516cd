package wrangler

import (
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

// tailAPI is as much of Cloudflare's API as the real wrangler needs for a tail.
type tailAPI struct {
	url     string
	sockets chan net.Conn
}

const deployments = `[
 {"id":"building","environment":"production","url":"https://b.www.example","project_name":"www",
  "latest_stage":{"name":"build","status":"active"},"deployment_trigger":{"metadata":{"branch":"main","commit_hash":"0123456789"}}},
 {"id":"serving","environment":"production","url":"https://s.www.example","project_name":"www",
  "latest_stage":{"name":"deploy","status":"success","ended_on":"2026-06-03T14:05:09Z"},"deployment_trigger":{"metadata":{"branch":"main","commit_hash":"0123456789"}}}]`

func startTailAPI(t *testing.T) *tailAPI {
	api := &tailAPI{sockets: make(chan net.Conn, 8)}
	answer := func(w http.ResponseWriter, result string) {
		fmt.Fprintf(w, `{"success":true,"errors":[],"messages":[],"result":%s}`, result)
	}
	mux := http.NewServeMux()
	for _, tails := range []string{"/accounts/1/workers/scripts/arbe/tails", "/accounts/1/pages/projects/www/deployments/serving/tails"} {
		mux.HandleFunc("POST "+tails, func(w http.ResponseWriter, r *http.Request) {
			answer(w, `{"id":"tail","url":"ws://`+r.Host+`/socket","expires_at":"2100-01-01T00:00:00Z"}`)
		})
		mux.HandleFunc("DELETE "+tails+"/tail", func(w http.ResponseWriter, _ *http.Request) { answer(w, "null") })
	}
	mux.HandleFunc("GET /accounts/1/pages/projects/www/deployments", func(w http.ResponseWriter, _ *http.Request) { answer(w, deployments) })
	mux.HandleFunc("GET /wrangler", http.NotFound)
	mux.HandleFunc("GET /socket", api.accept)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("wrangler asked for %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	api.url = server.URL
	return api
}

// WebSocket frames, from RFC 6455.
const (
	handshakeSalt = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
	textFrame     = 0x81
	longLength    = 126
)

func (api *tailAPI) accept(w http.ResponseWriter, r *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	proof := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + handshakeSalt))
	fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Protocol: trace-v1\r\nSec-WebSocket-Accept: %s\r\n\r\n", base64.StdEncoding.EncodeToString(proof[:]))
	api.sockets <- conn
	_, _ = io.Copy(io.Discard, conn)
}

func (api *tailAPI) nextSocket(t *testing.T) net.Conn {
	t.Helper()
	testkit.Eventually(t, "wrangler to connect", func() bool { return len(api.sockets) > 0 })
	return <-api.sockets
}

func sendItem(t *testing.T, socket net.Conn, line string) {
	item := testkit.TailItem(line, time.Now())
	if _, err := socket.Write(append(binary.BigEndian.AppendUint16([]byte{textFrame, longLength}, uint16(len(item))), item...)); err != nil {
		t.Fatal(err)
	}
}

func TestRealWrangler(t *testing.T) {
	t.Parallel()
	script := filepath.Join(testkit.NPM(t, "wrangler@4.178.0"), "node_modules", "wrangler", "bin", "wrangler.js")
	for name, cfg := range map[string]Config{"worker": {Worker: "arbe"}, "pages": {PagesProject: "www"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api, home, q := startTailAPI(t), t.TempDir(), &testkit.Queue{}
			cfg.Command, cfg.LongestInvocation = []string{testkit.Program(t, "node"), script}, brief
			cfg.Env = []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "WRANGLER_CACHE_DIR=" + home,
				"CLOUDFLARE_API_BASE_URL=" + api.url, "CLOUDFLARE_ACCOUNT_ID=1", "CLOUDFLARE_API_TOKEN=made-up",
				// After a crash wrangler looks for an update, whatever it is told. This sends that to the mock.
				"npm_registry=" + api.url, "WRANGLER_SEND_ERROR_REPORTS=false",
			}
			running := testkit.Supervise(t, q, New([]Config{cfg})...)

			socket := api.nextSocket(t)
			running.Await(t, ingest.Running) // Before any item, so socketWatcher works.
			sendItem(t, socket, "[dispatch.gate] bot=ada verdict=YES")
			if gate := q.Await(t, 2)[1]; gate.Kind != "dispatch.gate" || gate.Source != normalize.Wrangler {
				t.Errorf("got %+v", gate)
			}

			if rejects := q.Rejects(); len(rejects) > 0 {
				t.Errorf("rejects: %q", rejects)
			}

			socket.Close()
			sendItem(t, api.nextSocket(t), "after the cut")
			q.Await(t, 4)
			running.Stop()
			if status := running.Status()[0]; !strings.Contains(status.LastError, "closed") {
				t.Errorf("got %+v", status)
			}
		})
	}
}
