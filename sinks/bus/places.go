package bus

import (
	"context"
	"encoding/json"
	"time"
)

// Places are the checkpoints of a source, for the holder of its lease.
//
// A checkpoint says that the queue has all that came before it, which is
// untrue once that queue is deleted. So those saved under an earlier queue
// count as never saved, and the source is read again.
type Places struct {
	lease *Lease
	era   era
	// Rewound means that this holder is the first since the queue was deleted.
	Rewound bool
}

// era is what the bucket keeps for each source.
type era struct {
	// Queue is when the stream was created that the source was last read into.
	Queue time.Time `json:"queue"`
	// Since is the revision below which the source's checkpoints are void.
	Since uint64 `json:"since"`
}

// Places must be called before the holder has saved any.
func (l *Lease) Places(ctx context.Context) (*Places, error) {
	p, key, queue := &Places{lease: l}, "queue."+string(l.role), l.bus.stream.CachedInfo().Created
	saved, err := l.bus.latest(ctx, key)
	if err == nil && saved.value != nil {
		err = json.Unmarshal(saved.value, &p.era)
	}
	if err != nil || p.era.Queue.Equal(queue) {
		return p, err
	}
	if p.Rewound = !p.era.Queue.IsZero(); p.Rewound {
		p.era.Since = l.revision
	}
	p.era.Queue = queue
	value, _ := json.Marshal(p.era)
	_, err = l.bus.state.Update(ctx, key, value, saved.revision)
	return p, err
}

// Load returns the checkpoint saved under key, or nil.
func (p *Places) Load(ctx context.Context, key string) ([]byte, error) {
	saved, err := p.lease.bus.latest(ctx, checkpointKey(key))
	if saved.revision < p.era.Since {
		return nil, err
	}
	return saved.value, err
}

// Save keeps a checkpoint, unless the source has passed to another.
func (p *Places) Save(ctx context.Context, key string, value []byte) error {
	if err := p.lease.Confirm(ctx); err != nil {
		return err
	}
	return p.lease.bus.Save(ctx, key, value)
}
