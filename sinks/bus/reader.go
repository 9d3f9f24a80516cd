package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// prefetchBytes must exceed the largest message.
	prefetchBytes = 16 << 20
	// firstWait lets a loader with nothing to do look up now and then.
	firstWait = 2 * time.Second
)

// Delivery is one queued pack.
type Delivery struct {
	Sequence uint64
	Data     []byte
	// More means that its publisher had another right behind it.
	More bool
	// Last means that no pack is known to be queued after it.
	Last bool
}

// Reader reads the queue from its oldest pack. Packs stay queued until they
// are acknowledged, so whoever reads next starts where the work was left.
type Reader struct {
	bus      *Bus
	messages jetstream.MessagesContext
	// last was read, and newest is known to be queued.
	last, newest uint64
	objects      []string
	// missed is how long First has waited in vain for packs that are queued.
	missed time.Duration
}

// NewReader is for the holder of the lease.
func (b *Bus) NewReader(ctx context.Context) (*Reader, error) {
	// By default it would try for ever to get back to a stream that is away, deaf to any context.
	consumer, err := b.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{MaxResetAttempts: 1})
	if err != nil {
		return nil, err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(max(prefetchBytes, 2*int(b.conn.MaxPayload()))))
	if err != nil {
		return nil, err
	}
	return &Reader{bus: b, messages: messages}, nil
}

// ErrNoPack means that the wait for a pack ended without one.
var ErrNoPack = errors.New("no pack arrived")

// First waits a little for a pack, and then looks how far the queue goes. A message
// cannot tell: it may have been fetched long before it is read.
func (r *Reader) First(ctx context.Context) (Delivery, error) {
	wait, cancel := context.WithTimeout(ctx, firstWait)
	defer cancel()
	delivery, err := r.Next(ctx, wait)
	if errors.Is(err, ErrNoPack) {
		return delivery, r.idle(ctx)
	}
	if err != nil {
		return delivery, err
	}
	r.missed = 0
	backlog, err := r.bus.Backlog(ctx)
	r.newest = backlog.Last
	delivery.Last = delivery.Sequence >= r.newest
	return delivery, err
}

// idle returns ErrNoPack, unless packs are queued and do not come, as when the server has lost the consumer.
func (r *Reader) idle(ctx context.Context) error {
	backlog, err := r.bus.Backlog(ctx)
	if err != nil {
		return err
	}
	if backlog.Packs == 0 {
		r.missed = 0
	} else if r.missed += firstWait; r.missed >= requestTimeout {
		return errors.New("NATS has stopped delivering the queue")
	}
	return ErrNoPack
}

// Next waits for a pack until wait ends.
func (r *Reader) Next(ctx, wait context.Context) (Delivery, error) {
	message, err := r.messages.Next(jetstream.NextContext(wait))
	if errors.Is(err, context.DeadlineExceeded) && wait.Err() != nil && ctx.Err() == nil {
		err = ErrNoPack
	}
	if err != nil {
		return Delivery{}, err
	}
	about, err := message.Metadata()
	if err != nil {
		return Delivery{}, err
	}
	delivery := Delivery{Sequence: about.Sequence.Stream, Data: message.Data(),
		More: message.Headers().Get(moreHeader) != "", Last: about.NumPending == 0 && about.Sequence.Stream >= r.newest}
	if name := message.Headers().Get(objectHeader); name != "" {
		if delivery.Data, err = r.bus.fetchAside(ctx, message.Headers()); err != nil {
			return Delivery{}, fmt.Errorf("fetch a large pack: %w", err)
		}
		r.objects = append(r.objects, name)
	}
	r.last = delivery.Sequence
	return delivery, nil
}

// Behind reports whether a pack is queued that was not read.
func (r *Reader) Behind(ctx context.Context) (bool, error) {
	backlog, err := r.bus.Backlog(ctx)
	return backlog.Last > r.last, err
}

// Receipt stands for some packs that were read.
type Receipt struct {
	last    uint64
	objects []string
}

// Receipt returns one for the packs read since the last.
func (r *Reader) Receipt() Receipt {
	receipt := Receipt{r.last, r.objects}
	r.objects = nil
	return receipt
}

// Acknowledge removes packs from the queue. The receipts must be the oldest, in their order.
func (r *Reader) Acknowledge(ctx context.Context, receipts ...Receipt) error {
	var all Receipt
	for _, receipt := range receipts {
		all = Receipt{receipt.last, append(all.objects, receipt.objects...)}
	}
	// In a new stream the same sequences are other packs.
	if _, err := r.bus.Backlog(ctx); err != nil {
		return err
	}
	// The objects go first, since nothing would name them after the purge.
	for _, name := range all.objects {
		store, err := r.bus.objects(ctx)
		if err == nil {
			err = store.Delete(ctx, name)
		}
		if err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
	}
	return r.bus.stream.Purge(ctx, jetstream.WithPurgeSequence(all.last+1))
}

// Close stops reading.
func (r *Reader) Close() { r.messages.Stop() }
