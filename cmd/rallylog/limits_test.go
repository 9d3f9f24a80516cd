package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

func TestALargeRecordIsCarriedWhole(t *testing.T) {
	p := newPusher(t)
	r := p.startRun()
	// Random, so that no compression brings it under a NATS message's size.
	image := make([]byte, 25<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	record := `{"id":"e","threadId":"t","ts":1780495509000,"payload":{"type":"pi.tool_result","message":{"content":[{"type":"image","data":"` +
		base64.StdEncoding.EncodeToString(image) + `"}]}}}`
	p.send()
	equal(t, fmt.Sprint(testkit.Push(p.push, []byte(record))), "200")
	r.stop()
	p.expect("SELECT length(raw) > 32 * 1024 * 1024, hex(SHA256(raw)) FROM events WHERE source = 'stream'", fmt.Sprintf("1,%X", sha256.Sum256([]byte(record))))
}

// bombs are archives of 64 GB of one letter.
func bombs(t *testing.T) map[string][]byte {
	plain := bytes.Repeat([]byte("a"), 16<<20)
	var member bytes.Buffer
	w, _ := gzip.NewWriterLevel(&member, gzip.BestCompression)
	_, _ = w.Write(plain)
	storetest.Must(t, w.Close())
	encoder, err := zstd.NewWriter(nil)
	storetest.Must(t, err)
	return map[string][]byte{"bomb.gz": bytes.Repeat(member.Bytes(), 4096), "bomb.zst": bytes.Repeat(encoder.EncodeAll(plain, nil), 4096)}
}

// capped gives a command 1 GB of memory and 30 s of CPU. The services must be up already, or they would inherit that.
func (u *user) capped(pipe string, args ...string) (*transcript, func() int) {
	command := u.command(args...)
	command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", "ulimit -d 1048576; ulimit -t 30; " + pipe + ` exec "$@"`, "sh"}, command.Args...)
	return u.start(command), func() int {
		_ = command.Wait()
		return command.ProcessState.ExitCode()
	}
}

func TestInputPastTheLimitsIsRefusedUnderACap(t *testing.T) {
	p := newPusher(t)
	p.serve()
	p.run(0, "import", p.write("first.json", testkit.FlyRecord("first", time.Now())))
	refused := func(code int, reason, pipe, path string) {
		t.Helper()
		said, wait := p.capped(pipe, "import", path)
		mentions(t, fmt.Sprintf("exit %d: %s", wait(), said), fmt.Sprintf("exit %d:", code), reason)
	}
	line := testkit.FlyRecord("hello", time.Now()) + "\n"
	deep := line + strings.Repeat(`{"a":`, 2<<20) + "\n"
	refused(4, "nested over 512 deep", "", p.write("deep.json", deep))
	refused(1, "no readable record in the 1 GB", "cat /dev/zero |", "-")

	said, _ := p.capped("", "run")
	testkit.Eventually(t, "the run", func() bool { return strings.Contains(said.String(), "started") })
	p.send()
	endpoint := served{t: t, origin: "http://" + p.push, token: testkit.PushToken}
	for name, bomb := range bombs(t) {
		refused(1, "grows over 500 times", "", p.write(name, string(bomb)))
		// Only the start, since a client that is still sending may miss the answer.
		status, answer := endpoint.ask("/ingest", string(bomb[:len(bomb)/256]))
		mentions(t, fmt.Sprint(status, answer), fmt.Sprint(http.StatusRequestEntityTooLarge), "grows over 500 times")
	}
	_, answer := endpoint.ask("/ingest", deep)
	mentions(t, answer, `"rejects":1`)
	p.send()
}
