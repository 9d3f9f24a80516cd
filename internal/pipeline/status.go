package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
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

func (p Process) String() string {
	return fmt.Sprintf("process %d on %s, since %s", p.PID, p.Host, p.Started.UTC().Format(time.RFC3339))
}

// Report is what a run says of itself, also to other processes over NATS.
type Report struct {
	Process    Process         `json:"process"`
	Stopping   bool            `json:"stopping"`
	Collectors []ingest.Status `json:"collectors"`
	// Congestion is why the queue takes nothing, and Trouble why loading fails. Each is empty if all is well.
	Congestion string `json:"congestion"`
	Trouble    string `json:"trouble"`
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
	// Run and Loader are nil if no process has that role. The loader's answer is its trouble.
	Run, Loader *bus.Holder
	// Report is nil unless a run has answered.
	Report *Report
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
	asks.Go(func() (err error) { status.Run, err = queue.Holder(ctx, bus.Collecting); return err })
	asks.Go(func() (err error) { status.Loader, err = queue.Holder(ctx, bus.Loading); return err })
	if err = asks.Wait(); err == nil && status.Run != nil && !status.Run.Silent {
		status.Report, err = reportOf(status.Run)
	}
	return status, err
}

// CheckClickHouse logs in as the loader would, and reads the schema's version.
func (s *Store) CheckClickHouse(ctx context.Context) error {
	_, err := s.current(ctx)
	return err
}
