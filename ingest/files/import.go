package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"rallylog/normalize"
)

// Result is what became of one file. With an Err, Tally counts what loaded before it.
type Result struct {
	Path  string
	Tally normalize.Tally
	Err   error
}

// Import reads files into out, several at a time, and returns their results in
// the same order. It sets the Name and Modified of in for each, and adds the
// bytes that it reads to progress, which may be nil.
//
// A file that cannot be read stops no other. The error is out's, or ctx's if
// that left a file unfinished. For a pipe, the end of ctx is just its end.
func Import(ctx context.Context, files []File, in normalize.Input, out normalize.Sink, progress *atomic.Int64) ([]Result, error) {
	if progress == nil {
		progress = new(atomic.Int64)
	}
	group, ctx := errgroup.WithContext(ctx)
	results := make([]Result, len(files))
	load := func(i int) error {
		sink := &watchedSink{Sink: out}
		result := &results[i]
		result.Tally, result.Err = importFile(ctx, files[i], in, sink, progress)
		if sink.err != nil || ctx.Err() != nil && errors.Is(result.Err, ctx.Err()) {
			return result.Err
		}
		return nil
	}

	var queue []int
	var total int64
	for i, file := range files {
		results[i].Path = file.Path
		// A pipe may stay open for hours, so it must not hold up a worker.
		if isPipe(file) {
			group.Go(func() error { return load(i) })
		} else {
			queue, total = append(queue, i), total+file.Size
		}
	}
	// Names tend to follow time, and a history that comes in order is derived once. Only
	// a file that could keep one worker going after the others have finished starts early.
	workers := min(runtime.GOMAXPROCS(0), len(queue))
	head := func(i int) int64 {
		if files[i].Size*int64(4*workers) < total {
			return 0
		}
		return files[i].Size
	}
	slices.SortStableFunc(queue, func(a, b int) int { return cmp.Compare(head(b), head(a)) })
	var taken atomic.Int64
	for range workers {
		group.Go(func() (err error) {
			// After a failure the context has ended, and each remaining file says so at once.
			for n := taken.Add(1); n <= int64(len(queue)); n = taken.Add(1) {
				if err = load(queue[n-1]); err != nil && ctx.Err() == nil {
					return err
				}
			}
			return err
		})
	}
	return results, group.Wait()
}

func isPipe(file File) bool {
	if file.Size > 0 {
		return false
	}
	info, err := os.Stat(file.Path)
	return file.Path == Stdin || err == nil && !info.Mode().IsRegular()
}

func importFile(ctx context.Context, f File, in normalize.Input, out normalize.Sink, progress *atomic.Int64) (normalize.Tally, error) {
	if isDatabase(f, in.Source) {
		return importDatabase(ctx, f, out, progress)
	}
	file, err := open(ctx, f)
	if err != nil || file == nil {
		return normalize.Tally{}, err
	}
	if in.Name = f.Path; f.Path == Stdin {
		in.Name = "stdin"
	} else {
		defer file.Close()
	}
	info, err := file.Stat()
	if err != nil {
		return normalize.Tally{}, err
	}

	var source io.Reader
	if info.Mode().IsRegular() {
		in.Modified, source = info.ModTime(), &meter{ctx, file, progress}
	} else {
		in.Modified, source = time.Time{}, &meter{context.WithoutCancel(ctx), Idling(ctx, file), progress}
	}
	plain, err := normalize.Decompress(source)
	if err != nil {
		return normalize.Tally{}, err
	}
	defer plain.Close()
	return normalize.Read(plain, in, out)
}

// open returns no file and no error if ctx ends while a named pipe awaits its writer.
func open(ctx context.Context, f File) (*os.File, error) {
	switch {
	case f.Path == Stdin:
		return os.Stdin, nil
	case !isPipe(f):
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return os.Open(f.Path)
	}
	type opened struct {
		file *os.File
		err  error
	}
	ready := make(chan opened)
	go func() {
		file, err := os.Open(f.Path)
		select {
		case ready <- opened{file, err}:
		case <-ctx.Done():
			if err == nil {
				file.Close()
			}
		}
	}()
	select {
	case result := <-ready:
		return result.file, result.err
	case <-ctx.Done():
		return nil, nil
	}
}

// meter counts the bytes read, and fails once its context has ended.
type meter struct {
	ctx      context.Context
	from     io.Reader
	progress *atomic.Int64
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.from.Read(p)
	m.progress.Add(int64(n))
	return n, err
}

// watchedSink tells a failure of the sink from a failure of the file.
type watchedSink struct {
	normalize.Sink
	err error
}

func (s *watchedSink) Event(e *normalize.Event) error {
	s.err = s.Sink.Event(e)
	return s.err
}

func (s *watchedSink) Reject(r *normalize.Reject) error {
	s.err = s.Sink.Reject(r)
	return s.err
}

func (s *watchedSink) Span(span normalize.Span) error {
	s.err = s.Sink.Span(span)
	return s.err
}
