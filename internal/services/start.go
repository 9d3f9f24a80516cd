package services

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	loopback       = "127.0.0.1"
	natsName       = "nats"
	clickhouseName = "clickhouse"

	// usersLock is shared by every command, and taken whole by a host that stops.
	usersLock = "users.lock"
	// startLock lets one command at a time look for the host or start it.
	startLock = "start.lock"
	// hostLock is held for as long as the host lives, and holds its process id.
	hostLock = "host.lock"
	// portsFile appears when the host is ready.
	portsFile = "ports"
	logFile   = "log"

	startTimeout = 2 * time.Minute

	// allocatorTuning has the engine reuse freed memory, which it otherwise spends a tenth of
	// an import faulting back in. config.xml bounds how much it keeps.
	allocatorTuning = "JE_MALLOC_CONF=prof:false,oversize_threshold:0,dirty_decay_ms:-1,percpu_arena:disabled,narenas:1,lg_extent_max_active_fit:20"
)

// service is a command's side of one host.
type service struct {
	name, dir string
	// findEngine returns the shared library that the host loads, if it needs one.
	findEngine func(context.Context) (string, error)

	mu    sync.Mutex
	inUse *os.File
}

// ensure returns the ports of the running host.
func (s *service) ensure(ctx context.Context) ([]string, error) {
	if err := s.use(ctx); err != nil {
		return nil, err
	}
	starting, err := lock(ctx, filepath.Join(s.dir, startLock), syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer starting.Close()

	spawned, deadline := false, time.Now().Add(startTimeout)
	for time.Now().Before(deadline) {
		vacancy, err := tryLock(filepath.Join(s.dir, hostLock), syscall.LOCK_EX)
		switch {
		case err != nil:
			return nil, err
		case vacancy != nil && spawned:
			vacancy.Close()
			return nil, s.failure("it stopped as it started")
		case vacancy != nil:
			if err := errors.Join(s.spawn(ctx, vacancy), vacancy.Close()); err != nil {
				return nil, err
			}
			spawned, deadline = true, time.Now().Add(startTimeout)
		default:
			if text, _ := os.ReadFile(filepath.Join(s.dir, portsFile)); strings.HasSuffix(string(text), "\n") {
				return strings.Fields(string(text)), nil
			}
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
	return nil, s.failure(fmt.Sprintf("it was not ready after %s", startTimeout))
}

func (s *service) use(ctx context.Context) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inUse != nil {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	s.inUse, err = lock(ctx, filepath.Join(s.dir, usersLock), syscall.LOCK_SH)
	return err
}

func (s *service) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inUse != nil {
		s.inUse.Close()
		s.inUse = nil
	}
}

// spawn starts the host, which inherits the lock on vacancy.
func (s *service) spawn(ctx context.Context, vacancy *os.File) error {
	if err := checkRoom(s.dir); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(s.dir, portsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	host := exec.Command(program, hostArgument, s.name, s.dir)
	if s.findEngine != nil {
		library, err := s.findEngine(ctx)
		if err != nil {
			return err
		}
		host.Args = append(host.Args, library)
	}
	path := filepath.Join(s.dir, logFile)
	_ = os.Rename(path, path+".old") // Keeps the last words of a host that crashed.
	log, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	host.Dir, host.Stdout, host.Stderr = s.dir, log, log
	// The engine takes its zone from TZ alone. The host needs none of the command's secrets.
	host.Env = []string{"TZ=UTC", "HOME=" + s.dir, allocatorTuning}
	host.ExtraFiles = []*os.File{vacancy}
	host.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := host.Start(); err != nil {
		return err
	}
	go func() { _ = host.Wait() }()
	if err := vacancy.Truncate(0); err != nil {
		return err
	}
	_, err = vacancy.WriteString(strconv.Itoa(host.Process.Pid))
	return err
}

func (s *service) failure(what string) error {
	path := filepath.Join(s.dir, logFile)
	log, _ := os.ReadFile(path)
	return fmt.Errorf("%s; %s says: %.1000s", what, path, strings.TrimSpace(string(log)))
}

func stop(ctx context.Context, dir string) error {
	path := filepath.Join(dir, hostLock)
	vacancy, err := tryLock(path, syscall.LOCK_EX)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if vacancy == nil && err == nil {
		if err = signalHost(dir, syscall.SIGTERM); err == nil {
			vacancy, err = lock(ctx, path, syscall.LOCK_EX)
		}
	}
	if err != nil {
		return err
	}
	return vacancy.Close()
}

func signalHost(dir string, signal syscall.Signal) error {
	text, err := os.ReadFile(filepath.Join(dir, hostLock))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return err
	}
	return syscall.Kill(pid, signal)
}
