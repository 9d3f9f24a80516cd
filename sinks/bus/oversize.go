package bus

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"rallylog/sinks/pack"
)

// objectHeader names the object that holds a pack too large for a message, as
// one tool result with an image can be.
const objectHeader = "Rallylog-Object"

func (b *Bus) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	store, err := b.js.ObjectStore(ctx, b.name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return replicated(func(replicas int) (jetstream.ObjectStore, error) {
			return b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: b.name, Replicas: replicas})
		})
	}
	return store, err
}

// setAside moves the message's data into the object store, and leaves its name.
func (b *Bus) setAside(ctx context.Context, message *nats.Msg) error {
	store, err := b.objects(ctx)
	if err != nil {
		return err
	}
	shredding, err := b.latestShredding(ctx)
	if err != nil {
		return err
	}
	name := rand.Text()
	if _, err := store.PutBytes(ctx, name, message.Data); err != nil {
		return err
	}
	message.Header.Set(objectHeader, name)
	message.Header.Set(shreddingHeader, shredding)
	message.Data = nil
	return nil
}

// confirmAside follows the publishing of a message whose data is set aside. If that may have been shredded, it puts it back, and fails.
func (b *Bus) confirmAside(ctx context.Context, message *nats.Msg, data []byte) error {
	shredding, err := b.latestShredding(ctx)
	if err != nil || shredding == message.Header.Get(shreddingHeader) {
		return err
	}
	message.Data = data
	return errors.New("an erasure overtook a large pack")
}

// fetchAside returns the data that setAside moved, or nil if someone has removed the store.
func (b *Bus) fetchAside(ctx context.Context, header nats.Header) ([]byte, error) {
	if gone, err := b.shredded(ctx, header); err != nil {
		return nil, err
	} else if gone {
		return new(pack.Builder).Seal(nil)
	}
	name := header.Get(objectHeader)
	store, err := b.objects(ctx)
	if err != nil {
		return nil, err
	}
	data, missing := store.GetBytes(ctx, name)
	if !errors.Is(missing, jetstream.ErrObjectNotFound) {
		return data, missing
	}
	// A replica that lags says that too.
	about, err := b.lastMessage(ctx, "OBJ_"+b.name, "$O."+b.name+".M."+base64.URLEncoding.EncodeToString([]byte(name)))
	if err != nil || about.revision == 0 {
		return nil, err
	}
	var info jetstream.ObjectInfo
	if err := json.Unmarshal(about.value, &info); err != nil || !info.Deleted {
		return nil, errors.Join(missing, err)
	}
	// It was loaded: a retried publish names it twice, or an acknowledgement was cut short.
	return new(pack.Builder).Seal(nil)
}
