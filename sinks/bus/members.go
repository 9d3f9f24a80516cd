package bus

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

const memberPrefix = "run."

// Join lists this process among the Members, as the holder of a role of its own.
func (b *Bus) Join(ctx context.Context, answer func() []byte) (*Lease, error) {
	lease, _, err := b.TryLease(ctx, Role(memberPrefix+rand.Text()), answer)
	return lease, err
}

// Members asks every process that has joined and is still connected.
func (b *Bus) Members(ctx context.Context) ([]*Holder, error) {
	_, holders, err := b.askMembers(ctx)
	return slices.DeleteFunc(holders, func(h *Holder) bool { return h == nil }), err
}

// Prune forgets the members that are not connected. One that comes back finds its lease lost.
func (b *Bus) Prune(ctx context.Context) error {
	subjects, holders, err := b.askMembers(ctx)
	for i, holder := range holders {
		if holder == nil && err == nil {
			err = b.bucket.Purge(ctx, jetstream.WithPurgeSubject(subjects[i]))
		}
	}
	return err
}

func (b *Bus) askMembers(ctx context.Context) (subjects []string, holders []*Holder, err error) {
	bucket, err := b.js.Stream(ctx, "KV_"+b.name)
	if err != nil {
		return nil, nil, err
	}
	info, err := bucket.Info(ctx, jetstream.WithSubjectFilter(b.keySubject(memberPrefix+"*")))
	if err != nil {
		return nil, nil, err
	}
	holders = make([]*Holder, len(info.State.Subjects))
	var asks errgroup.Group
	for subject := range info.State.Subjects {
		holder := &holders[len(subjects)]
		subjects = append(subjects, subject)
		asks.Go(func() (err error) {
			*holder, err = b.Holder(ctx, Role(strings.TrimPrefix(subject, b.keySubject(""))))
			return err
		})
	}
	return subjects, holders, asks.Wait()
}
