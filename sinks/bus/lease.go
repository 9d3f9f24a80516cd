package bus

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// leaseTimeout is how long a holder that is still connected may stay silent, as a suspended process does.
const leaseTimeout = 10 * time.Second

// Role is a job that only one process may do for a queue. Its value is its lease's key.
type Role string

// The roles.
const (
	Loading  Role = "lease"
	Alerting Role = "alerting"
)

// Following is the role of the process that follows a source.
func Following(source string) Role {
	return Role("source." + base64.RawURLEncoding.EncodeToString([]byte(source)))
}

// Lease is the right to a role. It names an inbox on which its holder
// answers, so NATS itself tells at once when the holder has died.
type Lease struct {
	bus      *Bus
	role     Role
	inbox    *nats.Subscription
	revision uint64
}

// Holder is the process that holds a lease.
type Holder struct {
	// Answer is what it says of itself.
	Answer []byte
	// Silent means that it is connected but did not answer, and so may be replaced.
	Silent bool
}

// TryLease takes the lease unless a live process holds it, and otherwise
// returns that holder. Whoever asks is told answer().
func (b *Bus) TryLease(ctx context.Context, role Role, answer func() []byte) (*Lease, *Holder, error) {
	for {
		holder, revision, err := b.askHolder(ctx, role)
		if holder.live() || err != nil {
			return nil, holder, err
		}
		inbox, err := b.conn.Subscribe(b.conn.NewInbox(), func(question *nats.Msg) { _ = question.Respond(answer()) })
		if err != nil {
			return nil, nil, err
		}
		lease := &Lease{bus: b, role: role, inbox: inbox}
		if lease.revision, err = b.state.Update(ctx, string(role), []byte(inbox.Subject), revision); err == nil {
			return lease, nil, nil
		}
		lease.Release()
		if rivalWasQuicker := errors.Is(err, jetstream.ErrKeyExists); !rivalWasQuicker {
			return nil, nil, err
		}
	}
}

func (h *Holder) live() bool { return h != nil && !h.Silent }

// Holder returns nil if no process has the role.
func (b *Bus) Holder(ctx context.Context, role Role) (*Holder, error) {
	holder, _, err := b.askHolder(ctx, role)
	return holder, err
}

// askHolder also returns the revision to take the lease from.
func (b *Bus) askHolder(ctx context.Context, role Role) (*Holder, uint64, error) {
	entry, err := b.latest(ctx, string(role))
	if err != nil || len(entry.value) == 0 {
		return nil, entry.revision, err
	}
	asking, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	answer, err := b.conn.RequestWithContext(asking, string(entry.value), nil)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return nil, entry.revision, nil
	case errors.Is(err, context.DeadlineExceeded):
		return &Holder{Silent: true}, entry.revision, nil
	case err != nil:
		return nil, 0, err
	}
	return &Holder{Answer: answer.Data}, entry.revision, nil
}

// Abandoned reports whether packs are queued with nobody to load them.
func (b *Bus) Abandoned(ctx context.Context) (bool, error) {
	backlog, err := b.Backlog(ctx)
	if err != nil || backlog.Packs == 0 {
		return false, err
	}
	holder, err := b.Holder(ctx, Loading)
	return !holder.live() && err == nil, err
}

// ErrLeaseLost means that another process has taken over the role.
var ErrLeaseLost = errors.New("another process took over")

// Confirm returns ErrLeaseLost if the lease has passed to another.
func (l *Lease) Confirm(ctx context.Context) error {
	entry, err := l.bus.latest(ctx, string(l.role))
	if err != nil {
		return fmt.Errorf("confirm the lease: %w", err)
	}
	if string(entry.value) != l.inbox.Subject {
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
