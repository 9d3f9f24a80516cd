package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"rallylog/internal/retry"
	"rallylog/normalize"
	"rallylog/sinks/pack"
)

const (
	packBytes = 1 << 20
	// packAge is the longest that a record waits for company.
	packAge = 50 * time.Millisecond
	// coverageAge is the same for a source's growing coverage. Each pack costs
	// the loader a round, and quiet collectors report theirs every few seconds.
	coverageAge = 30 * time.Second
	// envelopeBytes leaves room for headers in a message.
	envelopeBytes = 4096

	// moreHeader marks a pack that was sent because it was full: another is right behind it.
	moreHeader = "Rallylog-More"
	// errCodeStoreFailed is JetStream's answer when the stream is full.
	errCodeStoreFailed jetstream.ErrorCode = 10077
)

// Publisher gathers records into packs and queues them in order, one pack
// filling while the one before it is sent. It is safe for concurrent use.
type Publisher struct {
	bus      *Bus
	patience time.Duration

	mu sync.Mutex
	// changed is signalled whenever any field below changes in a way that someone may wait for.
	changed sync.Cond
	filling *pack.Builder
	// filling is sent before it is full if it has aged, or a caller has flushed it.
	aged, flushed bool
	// wait is the shortest that any record in filling has been given, or 0.
	wait time.Duration
	// taken counts the packs given to the sender, and queued those that JetStream has acknowledged.
	taken, queued uint64
	sequence      uint64
	congestion    error
	err           error
}

// NewPublisher returns a publisher that lives until ctx ends, or until NATS
// has been failing for as long as patience (0: no limit).
func (b *Bus) NewPublisher(ctx context.Context, patience time.Duration) *Publisher {
	p := &Publisher{bus: b, patience: patience, filling: new(pack.Builder)}
	p.changed.L = &p.mu
	context.AfterFunc(ctx, func() { p.update(func() { p.err = context.Cause(ctx) }) })
	go p.send(ctx)
	return p
}

// Event queues a copy of e.
func (p *Publisher) Event(e *normalize.Event) error {
	return p.add(packAge, func(b *pack.Builder) { b.AddEvent(e) })
}

// Reject queues a copy of r.
func (p *Publisher) Reject(r *normalize.Reject) error {
	return p.add(packAge, func(b *pack.Builder) { b.AddReject(r) })
}

// Span queues s.
func (p *Publisher) Span(s normalize.Span) error {
	wait := packAge
	if s.Thread == "" && !s.Gap {
		wait = coverageAge
	}
	return p.add(wait, func(b *pack.Builder) { b.AddSpan(s) })
}

func (p *Publisher) add(wait time.Duration, record func(*pack.Builder)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.full() && p.err == nil {
		p.changed.Wait()
	}
	if p.err != nil {
		return p.err
	}
	if p.wait == 0 || wait < p.wait {
		taken := p.taken
		p.wait = wait
		time.AfterFunc(wait, func() { p.update(func() { p.aged = p.aged || p.taken == taken }) })
	}
	if record(p.filling); p.full() {
		p.changed.Broadcast()
	}
	return nil
}

// Flush returns once JetStream has everything given so far.
func (p *Publisher) Flush(ctx context.Context) error {
	_, err := p.flush(ctx, false)
	return err
}

// Finish is Flush, but always ends with a pack that the loader will not wait
// behind, and returns that pack's sequence.
func (p *Publisher) Finish(ctx context.Context) (uint64, error) { return p.flush(ctx, true) }

func (p *Publisher) flush(ctx context.Context, evenEmpty bool) (uint64, error) {
	defer context.AfterFunc(ctx, func() { p.update(func() {}) })()
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := p.taken
	if evenEmpty || p.filling.Size() > 0 {
		wanted, p.flushed = wanted+1, true
		p.changed.Broadcast()
	}
	for p.queued < wanted {
		if p.err != nil {
			return 0, p.err
		}
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		p.changed.Wait()
	}
	return p.sequence, nil
}

// Congested returns why the queue is taking nothing right now, or nil.
func (p *Publisher) Congested() error {
	if !p.bus.conn.IsConnected() {
		return nats.ErrDisconnected
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return errors.Join(p.err, p.congestion)
}

func (p *Publisher) full() bool { return p.filling.Size() >= packBytes }

func (p *Publisher) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

func (p *Publisher) send(ctx context.Context) {
	var data []byte
	for sending := new(pack.Builder); ; {
		var more bool
		if sending, more = p.exchange(sending); sending == nil {
			return
		}
		var sequence uint64
		var err error
		vouches := sending.Spans.Rows > 0
		if data, err = sending.Seal(data[:0]); err == nil {
			sequence, err = p.publish(ctx, data, more, vouches)
		}
		if err != nil {
			p.update(func() { p.err = fmt.Errorf("publish to NATS: %w", err) })
			return
		}
		p.update(func() { p.queued, p.sequence, p.congestion = p.queued+1, sequence, nil })
	}
}

// exchange waits for a pack to send, and leaves empty in its place.
func (p *Publisher) exchange(empty *pack.Builder) (ready *pack.Builder, more bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.full() && !p.aged && !p.flushed && p.err == nil {
		p.changed.Wait()
	}
	if p.err != nil {
		return nil, false
	}
	ready, more = p.filling, p.full() && !p.flushed
	p.filling, p.aged, p.flushed, p.wait, p.taken = empty, false, false, 0, p.taken+1
	p.changed.Broadcast()
	return ready, more
}

func (p *Publisher) publish(ctx context.Context, data []byte, more, vouches bool) (sequence uint64, err error) {
	message := &nats.Msg{Subject: p.bus.name, Header: nats.Header{}, Data: data}
	if more {
		message.Header.Set(moreHeader, "1")
	}
	retries := retry.For(p.patience)
	err = retries.Do(ctx, func() error {
		// Coverage speaks for the packs before it, so it must not reach a queue that never had them.
		if vouches {
			if _, err := p.bus.Backlog(ctx); errors.Is(err, ErrQueueGone) {
				return backoff.Permanent(err)
			} else if err != nil {
				return err
			}
		}
		if int64(len(message.Data)) > p.bus.conn.MaxPayload()-envelopeBytes {
			if err := p.bus.setAside(ctx, message); err != nil {
				return err
			}
		}
		ack, err := p.bus.js.PublishMsg(ctx, message)
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == errCodeStoreFailed && queueFull(refusal) {
			retries.Reset() // A full queue is the loader's to mend, however long that takes.
		}
		if err == nil && message.Data == nil {
			err = p.bus.confirmAside(ctx, message, data)
		}
		if err == nil {
			sequence = ack.Sequence
		}
		return err
	}, func(err error, _ time.Duration) { p.update(func() { p.congestion = err }) })
	return sequence, err
}

func queueFull(refusal *jetstream.APIError) bool {
	return refusal.Description == "maximum bytes exceeded" || refusal.Description == "maximum messages exceeded"
}
