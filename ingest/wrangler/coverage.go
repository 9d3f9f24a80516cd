package wrangler

import (
	"sync"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

type stretch struct{ since, until time.Time }

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// jointCoverage reports the time for which every configured tail was connected.
// Coverage is by source, and any one of the workers may hold the gate lines.
type jointCoverage struct {
	members int

	mu        sync.Mutex
	stretches map[*Collector]stretch
	coverage  *ingest.Coverage
}

// extend records the latest stretch of one member.
func (j *jointCoverage) extend(env *ingest.Env, member *Collector, latest stretch) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.stretches[member] = latest
	if len(j.stretches) < j.members {
		return nil
	}
	joint := latest
	for _, other := range j.stretches {
		if other.since.After(joint.since) {
			joint.since = other.since
		}
		joint.until = earlier(joint.until, other.until)
	}
	if j.coverage == nil {
		j.coverage = ingest.NewCoverage(env.Out, normalize.Span{Source: normalize.Wrangler})
	}
	return j.coverage.Extend(joint.since, joint.until)
}

func (j *jointCoverage) report() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.coverage == nil {
		return nil
	}
	return j.coverage.Report()
}
