package bus

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// Load returns the checkpoint saved under key, or nil.
func (b *Bus) Load(ctx context.Context, key string) ([]byte, error) {
	entry, err := b.state.Get(ctx, checkpointKey(key))
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return entry.Value(), nil
}

// Save keeps a checkpoint.
func (b *Bus) Save(ctx context.Context, key string, value []byte) error {
	_, err := b.state.Put(ctx, checkpointKey(key), value)
	return err
}

// checkpointKey spells any key in the few characters that a bucket allows.
func checkpointKey(key string) string {
	return "checkpoint." + base64.RawURLEncoding.EncodeToString([]byte(key))
}
