package services

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

const (
	hostArgument = "--host-service"
	// linger spares a run of commands the cost of starting again.
	linger       = 5 * time.Second
	idleInterval = 100 * time.Millisecond
)

// HostIfAsked turns this process into a service's host, and never returns, if
// it was started as one. Call it first in main and in TestMain.
func HostIfAsked() {
	if len(os.Args) < 4 || os.Args[1] != hostArgument {
		return
	}
	if err := host(os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func host(name, dir string, libraries []string) error {
	syscall.Umask(0o077)
	// Otherwise a client that hangs up while the engine writes to it kills the engine.
	signal.Ignore(syscall.SIGPIPE)
	credentials, err := loadCredentials(filepath.Dir(dir))
	if err != nil {
		return err
	}
	ctx, end := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer end()
	go func() {
		barrier := awaitIdle(dir)
		os.Remove(filepath.Join(dir, portsFile))
		end()
		// New commands wait at the barrier until this process is gone, and then start another.
		time.Sleep(startTimeout)
		barrier.Close()
		os.Exit(1)
	}()
	if name == natsName {
		return serveNATS(ctx, dir, credentials)
	}
	guardDisk(dir)
	return serveClickHouse(ctx, dir, credentials, libraries[0])
}

// awaitIdle returns the users' lock once nobody has held it for a while, or
// nil if the directory is gone.
func awaitIdle(dir string) *os.File {
	lastUsed := time.Now()
	for {
		time.Sleep(idleInterval)
		unused, err := tryLock(filepath.Join(dir, usersLock), syscall.LOCK_EX)
		switch {
		case os.IsNotExist(err):
			return nil
		case unused == nil:
			lastUsed = time.Now()
		case time.Since(lastUsed) >= linger:
			return unused
		default:
			unused.Close()
		}
	}
}
