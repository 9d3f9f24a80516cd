package ingest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/zeebo/xxh3"
)

const (
	// markShards bounds both the synced writes of a commit and the size of each.
	// It is part of the stored format.
	markShards = 64
	// commitEvery bounds what is read again after a crash.
	commitEvery = 10 * time.Second
)

// Marks is a checkpointed map, for a collector that keeps its place in many
// things at once. It is safe for concurrent use, with one committer.
type Marks[V comparable] struct {
	env    *Env
	prefix string

	mu     sync.Mutex
	shards [markShards]map[string]V
	dirty  [markShards]bool
}

// LoadMarks restores the map that was committed under prefix.
func LoadMarks[V comparable](ctx context.Context, env *Env, prefix string) (*Marks[V], error) {
	m := &Marks[V]{env: env, prefix: prefix}
	for i := range m.shards {
		m.shards[i] = map[string]V{}
		if err := env.Restore(ctx, m.shardKey(i), &m.shards[i]); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Marks[V]) shardKey(i int) string { return fmt.Sprintf("%s/%02d", m.prefix, i) }

func shardOf(key string) uint64 { return xxh3.HashString(key) % markShards }

// Get returns the mark under key, or the zero value.
func (m *Marks[V]) Get(key string) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.shards[shardOf(key)][key]
}

// Set records a mark, once the events before it are in the output. The zero value removes it.
func (m *Marks[V]) Set(key string, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var zero V
	i := shardOf(key)
	if m.shards[i][key] == value {
		return
	}
	m.dirty[i] = true
	if value == zero {
		delete(m.shards[i], key)
	} else {
		m.shards[i][key] = value
	}
}

// All yields every mark. The loop's body must not use m.
func (m *Marks[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, shard := range m.shards {
			for key, value := range shard {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// Commit is Env.Commit for the marks that have changed. After an error, load the marks anew.
func (m *Marks[V]) Commit(ctx context.Context) error {
	changed, err := m.takeChanged()
	if err != nil || len(changed) == 0 {
		return err
	}
	return m.env.commit(ctx, changed)
}

func (m *Marks[V]) takeChanged() (map[string][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	changed := map[string][]byte{}
	for i, shard := range m.shards {
		if !m.dirty[i] {
			continue
		}
		data, err := msgpack.Marshal(shard)
		if err != nil {
			return nil, fmt.Errorf("encode checkpoint %s: %w", m.shardKey(i), err)
		}
		changed[m.shardKey(i)], m.dirty[i] = data, false
	}
	return changed, nil
}

// CommitDuring runs work, and commits every few seconds and once more when it returns.
func (m *Marks[V]) CommitDuring(ctx context.Context, work func(context.Context) error) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- Guard(func() error { return work(working) }) }()
	for {
		select {
		case err := <-done:
			if failure := m.Commit(ctx); failure != nil {
				return failure
			}
			return err
		case <-time.After(commitEvery):
			if err := m.Commit(ctx); err != nil {
				stop()
				return cmp.Or(err, <-done)
			}
		}
	}
}
