package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// mountSmallDisk puts a file system of its own on dir.
func mountSmallDisk(t *testing.T, dir string) {
	if said, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=384m,mode=700", "tmpfs", dir).CombinedOutput(); err != nil {
		testkit.Lacking(t, fmt.Sprintf("the right to mount, as under `unshare --map-root-user --mount go test` (%s)", said))
	}
	t.Cleanup(func() { storetest.Must(t, exec.Command("umount", "--lazy", dir).Run()) })
}

// fullDisk takes all the room that NATS and ClickHouse share, also what they free meanwhile, and then gives it back.
func (r *rig) fullDisk() {
	ballast, err := os.Create(filepath.Join(r.data, "ballast"))
	storetest.Must(r.t, err)
	defer os.Remove(ballast.Name())
	defer ballast.Close()
	block := make([]byte, 1<<20)
	fill := func() {
		for err := error(nil); err == nil; {
			_, err = ballast.Write(block)
		}
	}
	r.feed()
	r.pause(feedTime / 2)
	for range 80 {
		fill()
		time.Sleep(100 * time.Millisecond)
	}
	storetest.Must(r.t, ballast.Truncate(0))
	r.awaitLoaded()
}
