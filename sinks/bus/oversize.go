package bus

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// objectHeader names the object that holds a pack too large for a message, as
// one tool result with an image can be.
const objectHeader = "Rallylog-Object"

func (b *Bus) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	store, err := b.js.ObjectStore(ctx, b.name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: b.name})
	}
	return store, err
}

// setAside moves the message's data into the object store, and leaves its name.
func (b *Bus) setAside(ctx context.Context, message *nats.Msg) error {
	store, err := b.objects(ctx)
	if err != nil {
		return err
	}
	name := rand.Text()
	if _, err := store.PutBytes(ctx, name, message.Data); err != nil {
		return err
	}
	message.Header.Set(objectHeader, name)
	message.Data = nil
	return nil
}
