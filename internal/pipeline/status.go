package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"rallylog/ingest"
	"rallylog/sinks/bus"
)

// Process tells an operator where to find a run.
type Process struct {
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
}

var thisProcess = func() Process {
	host, _ := os.Hostname()
	return Process{Host: host, PID: os.Getpid(), Started: time.Now()}
}()

func (p Process) isThis() bool {
	return p.Host == thisProcess.Host && p.PID == thisProcess.PID && p.Started.Equal(thisProcess.Started)
}

func (p Process) String() string {
	return fmt.Sprintf("process %d on %s, since %s", p.PID, p.Host, p.Started.UTC().Format(time.RFC3339))
}

// Report is what a run says of itself, also to other processes over NATS.
type Report struct {
	Process    Process         `json:"process"`
	Roles      Roles           `json:"roles"`
	Stopping   bool            `json:"stopping"`
	Collectors []ingest.Status `json:"collectors"`
	// Congestion is why the queue takes nothing, and Trouble why loading fails. Each is empty if all is well.
	Congestion string `json:"congestion"`
	Trouble    string `json:"trouble"`
	// Standby means that it would load, but another process does.
	Standby bool `json:"standby"`
	// Rounds counts those that this process has completed, Loaded their events, and Busy their time.
	Rounds int64         `json:"rounds"`
	Loaded int64         `json:"loaded"`
	Busy   time.Duration `json:"busy_ns"`
}

func reportOf(holder *bus.Holder) (*Report, error) {
	report := new(Report)
	if err := json.Unmarshal(holder.Answer, report); err != nil {
		return nil, fmt.Errorf("read the answer of the running rallylog, which may be another release: %w", err)
	}
	return report, nil
}

// Status is a store as another process sees it.
type Status struct {
	Backlog bus.Backlog
	// Loader is nil if no process loads. Its answer is its trouble.
	Loader *bus.Holder
	// Runs are those that answered, oldest first, and Silent counts the others.
	Runs   []*Report
	Silent int
}

// Status needs only NATS.
func (s *Store) Status(ctx context.Context) (status Status, err error) {
	queue, err := s.Queue(ctx)
	if err != nil {
		return status, err
	}
	defer queue.Close()
	var asks errgroup.Group
	asks.Go(func() (err error) { status.Backlog, err = queue.Backlog(ctx); return err })
	asks.Go(func() (err error) { status.Loader, err = queue.Holder(ctx, bus.Loading); return err })
	members, err := queue.Members(ctx)
	if err := errors.Join(err, asks.Wait()); err != nil {
		return status, err
	}
	for _, member := range members {
		if member.Silent {
			status.Silent++
			continue
		}
		report, err := reportOf(member)
		if err != nil {
			return status, err
		}
		status.Runs = append(status.Runs, report)
	}
	slices.SortFunc(status.Runs, func(a, b *Report) int { return a.Process.Started.Compare(b.Process.Started) })
	return status, nil
}

// CheckClickHouse logs in as the loader would, and reads the schema's version.
func (s *Store) CheckClickHouse(ctx context.Context) error {
	_, err := s.current(ctx)
	return err
}
