package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"rallylog/sinks/pack"
)

// A shredding removes every object, since one that a killed publisher left looks just like one that
// is about to be queued. So a large pack carries the latest shredding that had begun when it was
// set aside. If another has begun by the time it is queued, its publisher sends it again.
const (
	shreddingHeader = "Rallylog-Shredding"
	// The revision of begunKey is a shredding's number, and endedKey holds the number of the last to end.
	begunKey = "shredding.begun"
	endedKey = "shredding.ended"

	// blockBytes is the most that JetStream puts in one file of a stream. It keeps the bytes of removed
	// messages until the whole file is free, which it may never be while others follow.
	blockBytes = 8 << 20
)

// Shred frees the files of all that was queued or set aside so far. settle must return once the packs queued before it are loaded.
func (b *Bus) Shred(ctx context.Context, settle func(context.Context) error) error {
	objects, err := b.padObjects(ctx)
	if err != nil {
		return err
	}
	number, err := b.state.Put(ctx, begunKey, nil)
	if err != nil {
		return err
	}
	if err := b.padQueue(ctx); err != nil {
		return err
	}
	if err := settle(ctx); err != nil || objects == nil {
		return err
	}
	if _, err := b.state.PutString(ctx, endedKey, strconv.FormatUint(number, 10)); err != nil {
		return err
	}
	return objects.Purge(ctx, jetstream.WithPurgeSequence(objects.CachedInfo().State.LastSeq+1))
}

func (b *Bus) padQueue(ctx context.Context) error {
	size := min(blockBytes, int(b.conn.MaxPayload())) / 2
	data, err := pack.Padding(size)
	for sent := 0; sent <= blockBytes && err == nil; sent += size {
		_, err = b.js.Publish(ctx, b.name, data)
	}
	return err
}

// padObjects returns the object store's stream as it is after the padding, or nil if there is none.
func (b *Bus) padObjects(ctx context.Context) (jetstream.Stream, error) {
	store, err := b.js.ObjectStore(ctx, b.name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if _, err := store.PutBytes(ctx, rand.Text(), make([]byte, blockBytes)); err != nil {
		return nil, err
	}
	return b.js.Stream(ctx, "OBJ_"+b.name)
}

func (b *Bus) latestShredding(ctx context.Context) (string, error) {
	begun, err := b.latest(ctx, begunKey)
	return strconv.FormatUint(begun.revision, 10), err
}

// shredded reports whether a message came too late for its object. Its pack then comes again.
func (b *Bus) shredded(ctx context.Context, header nats.Header) (bool, error) {
	ended, err := b.latest(ctx, endedKey)
	number, _ := strconv.ParseUint(string(ended.value), 10, 64)
	// A publisher that sets no number would not send it again.
	carried, unnumbered := strconv.ParseUint(header.Get(shreddingHeader), 10, 64)
	return unnumbered == nil && carried < number, err
}
