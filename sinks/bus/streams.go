package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"rallylog/internal/retry"
)

const (
	// queueBytes is how much a new queue holds before it pushes back.
	queueBytes      = 1 << 30
	clusterReplicas = 3
	// electionTime is how long a cluster may be without a leader when a command connects.
	electionTime = 30 * time.Second
	checkEvery   = 2 * time.Second

	// errCodeNotClustered is JetStream's answer when a lone server is asked for replicas.
	errCodeNotClustered jetstream.ErrorCode = 10074
)

func (b *Bus) prepare(ctx context.Context) (err error) {
	if b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(requestTimeout)); err != nil {
		return err
	}
	if b.conn.ConnectedClusterName() == "" {
		return b.findStreams(ctx)
	}
	return retry.For(electionTime).Do(ctx, func() error { return b.findStreams(ctx) }, nil)
}

func (b *Bus) findStreams(ctx context.Context) (err error) {
	b.stream, err = b.js.Stream(ctx, b.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		b.stream, err = replicated(func(replicas int) (jetstream.Stream, error) {
			_, err := b.js.CreateStream(ctx, jetstream.StreamConfig{
				Name: b.name, Subjects: []string{b.name}, Storage: jetstream.FileStorage,
				MaxBytes: queueBytes, Discard: jetstream.DiscardNew, Replicas: replicas,
			})
			if err != nil {
				return nil, err
			}
			return b.js.Stream(ctx, b.name)
		})
	}
	if err != nil {
		return err
	}
	b.state, err = b.js.KeyValue(ctx, b.name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		b.state, err = replicated(func(replicas int) (jetstream.KeyValue, error) {
			return b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: b.name, Replicas: replicas})
		})
	}
	if err == nil {
		b.bucket, err = b.js.Stream(ctx, "KV_"+b.name)
	}
	if err == nil && b.conn.ConnectedClusterName() != "" {
		// When the first large pack comes, a server may be down, and three replicas not to be had.
		_, err = b.objects(ctx)
	}
	return err
}

// replicated creates with three replicas in a cluster, and with one on a lone server.
func replicated[T any](create func(replicas int) (T, error)) (T, error) {
	made, err := create(clusterReplicas)
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == errCodeNotClustered {
		return create(1)
	}
	return made, err
}

// ErrQueueGone means that a stream was deleted, whether or not another has its name now. The Bus is then of no more use.
var ErrQueueGone = errors.New("the queue was deleted from NATS, with whatever was not loaded yet; read the data again")

// same returns what the server says of a stream now, unless that is another of the same name.
func (b *Bus) same(ctx context.Context, known jetstream.Stream) (*jetstream.StreamInfo, error) {
	// A handle of its own, since Info writes to the handle.
	current, err := b.js.Stream(ctx, known.CachedInfo().Config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && !current.CachedInfo().Created.Equal(known.CachedInfo().Created) {
		err = ErrQueueGone
	}
	if err != nil {
		return nil, err
	}
	return current.CachedInfo(), nil
}

// AwaitGone returns ErrQueueGone once the queue or its bucket is deleted, or else why ctx ended.
func (b *Bus) AwaitGone(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(checkEvery):
		}
		for _, known := range []jetstream.Stream{b.stream, b.bucket} {
			if _, err := b.same(ctx, known); errors.Is(err, ErrQueueGone) {
				return err
			}
		}
	}
}

// entry is a key's value. Its revision is 0 if the key was never written.
type entry struct {
	value    []byte
	revision uint64
}

// latest reads a key of the bucket.
func (b *Bus) latest(ctx context.Context, key string) (entry, error) {
	return b.lastMessage(ctx, "KV_"+b.name, b.keySubject(key))
}

func (b *Bus) keySubject(key string) string { return "$KV." + b.name + "." + key }

// lastMessage asks the stream's leader. The jetstream package would ask any replica, which may lag.
func (b *Bus) lastMessage(ctx context.Context, stream, subject string) (entry, error) {
	manager, err := b.conn.JetStream()
	if err != nil {
		return entry{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	message, err := manager.GetLastMsg(stream, subject, nats.Context(ctx))
	if errors.Is(err, nats.ErrMsgNotFound) {
		return entry{}, nil
	}
	if err != nil {
		return entry{}, err
	}
	return entry{message.Data, message.Sequence}, nil
}
