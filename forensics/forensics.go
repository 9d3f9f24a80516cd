// Package forensics reads the views for a person after an incident: it finds
// things by the start of their id, and tells what happened in words.
package forensics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// Investigator answers from one store.
type Investigator struct {
	client         *clickhouse.Client
	beforeFindings func(context.Context) error
}

// New needs only a read-only client. It calls beforeFindings whenever it is about to read findings.
func New(client *clickhouse.Client, beforeFindings func(context.Context) error) Investigator {
	return Investigator{client, beforeFindings}
}

func sql(name string) string { return queries.BuiltIn("forensics/" + name).SQL }

// together runs tasks side by side, since ClickHouse plans each statement on one core.
func together(ctx context.Context, tasks ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, task := range tasks {
		group.Go(func() error { return task(ctx) })
	}
	return group.Wait()
}

// IDKinds are what Resolve can find.
var IDKinds = []string{"rally", "thread", "trace"}

// ErrUnknown means that no id has the prefix.
var ErrUnknown = errors.New("is in the store")

// Resolve returns the id of that kind that is prefix, or else the only one that starts with it.
func (in Investigator) Resolve(ctx context.Context, kind, prefix string) (string, error) {
	if prefix = strings.TrimSpace(prefix); kind == "thread" {
		prefix = strings.TrimPrefix(prefix, "arbe-thread-")
	}
	if prefix == "" {
		return "", fmt.Errorf("the %s id is empty", kind)
	}
	var found []struct {
		ID string `ch:"id"`
	}
	if err := in.client.Select(ctx, &found, sql(kind+"_ids"), clickhouse.Params{"prefix": prefix}); err != nil {
		return "", err
	}
	switch lower := strings.ToLower(prefix); {
	case len(found) == 0 && lower != prefix:
		return in.Resolve(ctx, kind, lower)
	case len(found) == 0:
		return "", fmt.Errorf("no %s that starts with %q %w", kind, prefix, ErrUnknown)
	case len(found) == 1 || found[0].ID == prefix:
		return found[0].ID, nil
	}
	var ids []string
	for _, row := range found {
		ids = append(ids, row.ID)
	}
	return "", fmt.Errorf("more than one %s starts with %q, such as %s", kind, prefix, strings.Join(ids, ", "))
}

// Complete is Resolve for a filter: no prefix, or one that matches nothing yet, stands as it is.
func (in Investigator) Complete(ctx context.Context, kind, prefix string) (string, error) {
	if prefix == "" {
		return "", nil
	}
	id, err := in.Resolve(ctx, kind, prefix)
	if errors.Is(err, ErrUnknown) {
		return prefix, nil
	}
	return id, err
}

// ErrEmpty means that the store has no events.
var ErrEmpty = errors.New("the store is empty: import something first")

// Extent returns the whole seconds within which the events lie, leaving aside rows of arbe's tables.
func (in Investigator) Extent(ctx context.Context) (since, until time.Time, err error) {
	var first, last *time.Time
	if err := in.client.Scan(ctx, sql("extent"), nil, &first, &last); err != nil || first == nil {
		return since, until, cmp.Or(err, ErrEmpty)
	}
	return first.Truncate(time.Second), last.Truncate(time.Second).Add(time.Second), nil
}
