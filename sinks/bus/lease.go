package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	leaseKey = "lease"
	// leaseTimeout is how long a holder that is still connected may stay silent, as a suspended process does.
	leaseTimeout = 10 * time.Second
)

// Lease is the right to load the queue. It names an inbox on which its holder
// answers, so NATS itself tells at once when the holder has died.
type Lease struct {
	bus      *Bus
	inbox    *nats.Subscription
	revision uint64
}

// Holder is what another process says of the lease that it holds.
type Holder struct {
	// Trouble is why its loading fails, or empty.
	Trouble string
}

// TryLease takes the lease unless a live process holds it, and otherwise
// returns that holder. Rivals are told trouble().
func (b *Bus) TryLease(ctx context.Context, trouble func() string) (*Lease, *Holder, error) {
	holder, revision, err := b.askHolder(ctx)
	if holder != nil || err != nil {
		return nil, holder, err
	}
	inbox, err := b.conn.Subscribe(b.conn.NewInbox(), func(question *nats.Msg) { _ = question.Respond([]byte(trouble())) })
	if err != nil {
		return nil, nil, err
	}
	lease := &Lease{bus: b, inbox: inbox}
	if lease.revision, err = b.state.Update(ctx, leaseKey, []byte(inbox.Subject), revision); err == nil {
		return lease, nil, nil
	}
	lease.Release()
	if errors.Is(err, jetstream.ErrKeyExists) {
		err = nil // A rival was quicker.
	}
	return nil, &Holder{}, err
}

// askHolder returns nil if nobody holds the lease, and then the revision to take it from.
func (b *Bus) askHolder(ctx context.Context) (*Holder, uint64, error) {
	entry, err := b.state.Get(ctx, leaseKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	asking, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	answer, err := b.conn.RequestWithContext(asking, string(entry.Value()), nil)
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded) {
		return nil, entry.Revision(), nil
	}
	if err != nil {
		return nil, 0, err
	}
	return &Holder{Trouble: string(answer.Data)}, 0, nil
}

// Abandoned reports whether packs are queued with nobody to load them.
func (b *Bus) Abandoned(ctx context.Context) (bool, error) {
	backlog, err := b.Backlog(ctx)
	if err != nil || backlog.Packs == 0 {
		return false, err
	}
	holder, _, err := b.askHolder(ctx)
	return holder == nil && err == nil, err
}

// ErrLeaseLost means that another process has taken over the loading.
var ErrLeaseLost = errors.New("another process took over the loading")

// Confirm returns ErrLeaseLost if the lease has passed to another.
func (l *Lease) Confirm(ctx context.Context) error {
	entry, err := l.bus.state.Get(ctx, leaseKey)
	if err != nil {
		return fmt.Errorf("confirm the lease: %w", err)
	}
	if entry.Revision() != l.revision {
		return ErrLeaseLost
	}
	return nil
}

// Release lets another take the lease. It does nothing to a nil one.
func (l *Lease) Release() {
	if l != nil {
		_ = l.inbox.Unsubscribe()
	}
}
