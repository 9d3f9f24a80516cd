package services

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

const (
	// keepFree is the room that the engine leaves on its disk, as config.xml has it. That also lets the queue go on for a while.
	keepFree = 256 << 20
	// nearlyFull is the room below which no service is started.
	nearlyFull = keepFree / 16
)

func checkRoom(dir string) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < nearlyFull {
		return fmt.Errorf("the disk that holds %s is full: free more than %d MiB", dir, keepFree>>20)
	}
	return nil
}

// guardDisk keeps the engine from writing to a full disk, where it may report success for a part with
// empty files. If the disk fills all the same, this process ends: the next one sets such parts
// aside as it starts, and their packs are still queued.
func guardDisk(dir string) {
	go func() {
		for ; ; time.Sleep(idleInterval) {
			if err := checkRoom(dir); err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			}
		}
	}()
}
