package services

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

const pollInterval = 4 * time.Millisecond

// tryLock returns the locked file, or nil if another holds the lock. The kernel
// releases it when the file is closed, however the process ends.
func tryLock(path string, mode int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = nil
	}
	return nil, err
}

func lock(ctx context.Context, path string, mode int) (*os.File, error) {
	for {
		if file, err := tryLock(path, mode); file != nil || err != nil {
			return file, err
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
