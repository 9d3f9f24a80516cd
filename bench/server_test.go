package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

// senders is how many requests a sender of files has in flight.
const senders = 3

// server is a program that runs until it is stopped, or else until the benchmark ends.
type server struct {
	b     *testing.B
	pid   int
	log   string
	ended chan struct{}
	stop  func()
}

func startServer(b *testing.B, command *exec.Cmd) *server {
	log, err := os.Create(inWork(b, "server.log"))
	must(b, err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	must(b, command.Start())
	s := &server{b: b, pid: command.Process.Pid, log: log.Name(), ended: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(s.ended)
	}()
	s.stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		<-s.ended
	})
	b.Cleanup(s.stop)
	return s
}

// await fails as soon as the server has ended.
func (s *server) await(what string, done func() bool) {
	await(s.b, what, func() bool {
		select {
		case <-s.ended:
			log, _ := os.ReadFile(s.log)
			s.b.Fatalf("the server ended before %s:\n%.2000s", what, log)
		default:
		}
		return done()
	})
}

// post returns an error unless the answer is 200.
func post(url string, body io.Reader) (string, http.Header, error) {
	response, err := http.Post(url, "application/json", body)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %.2000s", response.Status, text)
	}
	return string(text), response.Header, err
}

// postFiles sends each file as the body of a request.
func postFiles(b *testing.B, paths []string, url func(path string) string) {
	var group errgroup.Group
	group.SetLimit(senders)
	for _, path := range paths {
		group.Go(func() error {
			file, err := os.Open(path)
			if err == nil {
				_, _, err = post(url(path), file)
			}
			return err
		})
	}
	must(b, group.Wait())
}
