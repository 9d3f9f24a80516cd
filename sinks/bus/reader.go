package bus

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// prefetchBytes must exceed the largest message.
const prefetchBytes = 16 << 20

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
}

// NewReader is for the holder of the lease.
func (b *Bus) NewReader(ctx context.Context) (*Reader, error) {
	consumer, err := b.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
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

// First waits for a pack, and then looks how far the queue goes. A message
// cannot tell: it may have been fetched long before it is read.
func (r *Reader) First(ctx context.Context) (Delivery, error) {
	delivery, err := r.Next(ctx, ctx)
	if err != nil {
		return delivery, err
	}
	backlog, err := r.bus.Backlog(ctx)
	r.newest = backlog.Last
	delivery.Last = delivery.Sequence >= r.newest
	return delivery, err
}

// Next waits for a pack until wait ends.
func (r *Reader) Next(ctx, wait context.Context) (Delivery, error) {
	message, err := r.messages.Next(jetstream.NextContext(wait))
	if err != nil && wait.Err() != nil && ctx.Err() == nil {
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
		store, err := r.bus.objects(ctx)
		if err == nil {
			delivery.Data, err = store.GetBytes(ctx, name)
		}
		// A publish that was retried names its object twice, and the first acknowledgement removed it.
		if err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return Delivery{}, fmt.Errorf("fetch a large pack: %w", err)
		}
		r.objects = append(r.objects, name)
	}
	r.last = delivery.Sequence
	return delivery, nil
}

// Acknowledge removes every pack read so far from the queue.
func (r *Reader) Acknowledge(ctx context.Context) error {
	if err := r.bus.stream.Purge(ctx, jetstream.WithPurgeSequence(r.last+1)); err != nil {
		return err
	}
	for _, name := range r.objects {
		store, err := r.bus.objects(ctx)
		if err == nil {
			err = store.Delete(ctx, name)
		}
		if err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
	}
	r.objects = nil
	return nil
}

// Close stops reading.
func (r *Reader) Close() { r.messages.Stop() }
