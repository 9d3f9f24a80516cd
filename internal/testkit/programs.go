package testkit

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// clientScript is a program that sends its arguments to the test, and prints
// what comes back. Like wrangler, it upgrades a connection, and exits 0 when that is cut.
const clientScript = `const [url, ...args] = process.argv.slice(1);
const headers = {connection: "upgrade", upgrade: "logs", arguments: args.join(" ")};
require("http").get(url, {headers})
  .on("upgrade", (_, socket, head) => { process.stdout.write(head); socket.pipe(process.stdout); })
  .on("response", answer => {
    process.exitCode = answer.statusCode === 200 ? 0 : 1;
    answer.pipe(process.exitCode ? process.stderr : process.stdout);
  });`

// service is the hosted side of a stand-in program.
type service struct {
	// Command is the value for `command` in the configuration.
	Command []string

	mu   sync.Mutex
	down bool
	// listeners maps each connection that gets logs to what it asked for.
	listeners map[net.Conn]string
	open      map[net.Conn]bool
	started   int
}

// serve calls handle with the lock held.
func (s *service) serve(t testing.TB, handle func(w http.ResponseWriter, args string)) {
	s.listeners, s.open = map[net.Conn]string{}, map[net.Conn]bool{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.down {
			http.Error(w, "\x1b[31mERROR\x1b[0m the service is unavailable", http.StatusServiceUnavailable)
			return
		}
		handle(w, r.Header.Get("Arguments"))
	}))
	t.Cleanup(func() { s.SetDown(true); server.Close() })
	s.Command = []string{Program(t, "node"), "-e", clientScript, "--", server.URL}
}

func (s *service) listen(w http.ResponseWriter, topic, replay string) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: logs\r\n\r\n", replay)
	s.listeners[conn], s.open[conn] = topic, true
	s.started++
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		s.mu.Lock()
		defer s.mu.Unlock()
		conn.Close()
		delete(s.listeners, conn)
		delete(s.open, conn)
	}()
}

func (s *service) broadcast(topic, text string) (delivered bool) {
	for conn, wanted := range s.listeners {
		if wanted == topic {
			_, err := io.WriteString(conn, text)
			delivered = delivered || err == nil
		}
	}
	return delivered
}

// SetDown cuts every connection and refuses new ones, or ends that.
func (s *service) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down = down; down {
		for conn := range s.open {
			conn.Close()
		}
		clear(s.listeners)
	}
}

// Hang leaves the present connections open, but sends them nothing more.
func (s *service) Hang() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.listeners)
}

// Connections counts those that are open, and all that there have been.
func (s *service) Connections() (open, started int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.open), s.started
}

// Wrangler stands in for the wrangler program and Cloudflare. It replays nothing.
type Wrangler struct {
	service
	// deployments are newest first. Items go to the tails of serving, which is empty for a Worker.
	deployments []map[string]string
	serving     string
}

// StartWrangler starts the stand-in. It acts as a Worker until the first Deploy.
func StartWrangler(t testing.TB) *Wrangler {
	s := &Wrangler{}
	s.serve(t, func(w http.ResponseWriter, args string) {
		switch words := strings.Fields(args); {
		case strings.HasPrefix(args, "pages deployment list") && slices.Contains(words, "--json"):
			_ = json.NewEncoder(w).Encode(s.deployments)
		case strings.HasPrefix(args, "pages deployment tail") && slices.Contains(words, "--project-name"):
			s.listen(w, words[3], "")
		case strings.HasPrefix(args, "tail ") && strings.Contains(args, "--format json"):
			s.listen(w, "", "")
		default:
			http.Error(w, "unknown arguments: "+args, http.StatusBadRequest)
		}
	})
	return s
}

// Deploy adds a Pages deployment, which takes the traffic if it succeeds.
func (s *Wrangler) Deploy(id string, succeeds bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := "Failure"
	if succeeds {
		status, s.serving = "just now", id
	}
	s.deployments = slices.Insert(s.deployments, 0, map[string]string{"Id": id, "Status": status})
}

// Tailed reports whether an item would reach a tail.
func (s *Wrangler) Tailed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(s.listeners)), s.serving)
}

// Emit sends an item, a JSON object, to the tails, and reports whether there was one.
func (s *Wrangler) Emit(item string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.broadcast(s.serving, Indented(item))
}

// flyReplay is how many lines each start of fly logs repeats.
const flyReplay = 100

// Fly stands in for the fly program and Fly.io.
type Fly struct {
	service
	lines []string
}

// StartFly starts the stand-in.
func StartFly(t testing.TB) *Fly {
	s := &Fly{}
	s.serve(t, func(w http.ResponseWriter, args string) {
		replay := strings.Join(s.lines[max(len(s.lines)-flyReplay, 0):], "")
		switch {
		case !strings.HasPrefix(args, "logs --app ") || !strings.Contains(args, "--json"):
			http.Error(w, "unknown arguments: "+args, http.StatusBadRequest)
		case strings.Contains(args, "--no-tail"):
			fmt.Fprint(w, replay)
		default:
			s.listen(w, "", replay)
		}
	})
	return s
}

// Emit logs a record, a JSON object.
func (s *Fly) Emit(record string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, Indented(record))
	s.broadcast("", Indented(record))
}
