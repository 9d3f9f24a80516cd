package bus

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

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

// Checkpoints returns every checkpoint, by its key, but for those that a deleted queue has made void.
func (b *Bus) Checkpoints(ctx context.Context) (map[string][]byte, error) {
	bucket, err := b.js.Stream(ctx, "KV_"+b.name)
	if err != nil {
		return nil, err
	}
	info, err := bucket.Info(ctx, jetstream.WithSubjectFilter(b.keySubject(">")))
	if err != nil {
		return nil, err
	}
	var voidBelow uint64
	entries := map[string]entry{}
	for subject := range info.State.Subjects {
		name := strings.TrimPrefix(subject, b.keySubject(""))
		saved, err := b.latest(ctx, name)
		if err != nil {
			return nil, err
		}
		var source era
		if encoded, ok := strings.CutPrefix(name, checkpointKey("")); ok {
			key, _ := base64.RawURLEncoding.DecodeString(encoded)
			entries[string(key)] = saved
		} else if strings.HasPrefix(name, "queue.") && json.Unmarshal(saved.value, &source) == nil {
			voidBelow = max(voidBelow, source.Since)
		}
	}
	checkpoints := map[string][]byte{}
	for key, saved := range entries {
		if saved.revision >= voidBelow && len(saved.value) > 0 {
			checkpoints[key] = saved.value
		}
	}
	return checkpoints, nil
}
