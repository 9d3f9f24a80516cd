package desk

import (
	"context"
	"sync"

	"rallylog/internal/library"
	"rallylog/internal/pipeline"
)

// Lazy opens a desk when it is first needed, for a server that must start while ClickHouse is away.
type Lazy struct {
	Store *pipeline.Store
	Own   library.Folder

	mu   sync.Mutex
	desk *Desk
}

// Get tries again after a failure.
func (l *Lazy) Get(ctx context.Context) (_ *Desk, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.desk == nil {
		l.desk, err = Open(ctx, l.Store, l.Own)
	}
	return l.desk, err
}

// Close closes the desk, if it was opened.
func (l *Lazy) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.desk != nil {
		l.desk.Close()
	}
}
