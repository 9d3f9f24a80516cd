package follow

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	pollEvery = 100 * time.Millisecond
	// restEvery bounds the time between the checkpoints of a file that never pauses.
	restEvery = 5 * time.Second
	// lingerTime is how long a writer may go on with a file that was rotated away.
	lingerTime = 5 * time.Second
	// keepOpen is how long an unchanged file stays open.
	keepOpen = time.Hour
	// archiveTime is how long an archive must be unchanged to count as whole.
	archiveTime = 2 * time.Second
)

var archiveTypes = []string{".gz", ".zst"}

// errLetGo ends a read without ending the input, so that half a record stays unread and unrejected.
var errLetGo = errors.New("stopped following")

// follower reads one file, whatever it comes to be called.
//
// To resume it reads again from the start, and drops what comes of the bytes
// before its mark. Only that restores all that a record depends on: a CSV
// header, an open array, its place among records that look the same.
type follower struct {
	file   *os.File
	info   os.FileInfo
	marks  *ingest.Marks[mark]
	resume int64

	mu sync.Mutex
	// name is empty once no glob matches the file.
	name    string
	crowded bool
	rested  bool
}

func (f *follower) direct(name string, crowded bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.name, f.crowded = name, crowded
}

// behind holds until the file has been read to its end once.
func (f *follower) behind() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.rested
}

// rest records how far the file has been dealt with, and returns the scanner's directions.
func (f *follower) rest(at mark) (listed, crowded bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rested = true
	if f.name != "" {
		f.marks.Set(f.name, at)
	}
	return f.name != "", f.crowded
}

func (f *follower) run(ctx context.Context, env *ingest.Env, section *Config) error {
	in, err := section.input()
	if err != nil {
		return err
	}
	in.Name, in.Mapping = f.file.Name(), env.Mapping
	out := &sink{Sink: env.Out, modified: f.info.ModTime(), coverage: map[normalize.Span]*ingest.Coverage{}}
	if slices.Contains(archiveTypes, filepath.Ext(in.Name)) {
		err = f.readArchive(in, out)
	} else {
		out.muted = f.resume > 0
		_, err = normalize.Read(&growing{follower: f, ctx: ctx, out: out, restedAt: time.Now(), grewAt: f.info.ModTime()}, in, out)
	}
	if failure := out.report(); failure != nil || errors.Is(err, errLetGo) {
		return failure
	}
	if _, unreadable := errors.AsType[*normalize.InputError](err); unreadable {
		f.rest(mark{}.doneWith(f.info.Size(), f.info))
	}
	return err
}

// readArchive reads a compressed file whole, since it does not grow. Lines
// that were read before it was compressed are sent again, and count once.
func (f *follower) readArchive(in normalize.Input, out *sink) error {
	size := f.info.Size()
	if time.Since(f.info.ModTime()).Abs() < archiveTime {
		return nil
	}
	if f.resume != size {
		plain, err := normalize.Decompress(f.file)
		if err != nil {
			return err
		}
		defer plain.Close()
		in.Modified = f.info.ModTime()
		if _, err := normalize.Read(plain, in, out); err != nil {
			return err
		}
	}
	if err := out.report(); err != nil {
		return err
	}
	f.rest(mark{Offset: size, Digest: digest(f.file, size)}.doneWith(size, f.info))
	return nil
}

// growing is the file as a reader that waits for more.
type growing struct {
	*follower
	ctx context.Context
	out *sink
	at  mark
	// settled means that ErrIdle was returned after the last bytes, so all that they hold is in the sink.
	settled          bool
	restedAt, grewAt time.Time
}

func (g *growing) Read(p []byte) (int, error) {
	if g.out.muted && g.at.Offset == g.resume {
		if !g.settled {
			return g.settle()
		}
		g.out.muted = false
	}
	if g.out.muted {
		p = p[:min(int64(len(p)), g.resume-g.at.Offset)]
	}
	for waited := false; ; waited = true {
		info, err := g.file.Stat()
		if err != nil {
			return 0, err
		}
		if !g.at.fits(g.file) {
			// Truncated. The next scan opens it anew.
			return 0, errLetGo
		}
		atEnd := info.Size() <= g.at.Offset
		if g.settled {
			if err := g.pause(info, atEnd); err != nil {
				return 0, err
			}
		}
		switch stopping := g.ctx.Err() != nil; {
		case stopping && (g.settled || !atEnd):
			return 0, errLetGo
		case !atEnd:
			return g.take(p, info)
		case !g.settled && (waited || stopping || time.Since(g.restedAt) > restEvery):
			return g.settle()
		}
		_ = ingest.Sleep(g.ctx, pollEvery)
	}
}

func (g *growing) take(p []byte, info os.FileInfo) (int, error) {
	n, err := g.file.ReadAt(p, g.at.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	// Checked again, since the file may have been truncated during the read.
	next := mark{Offset: g.at.Offset + int64(n), Digest: digest(g.file, g.at.Offset+int64(n))}
	if n == 0 || next.Digest == 0 || !g.at.fits(g.file) {
		return 0, errLetGo
	}
	g.at = next
	g.settled, g.grewAt, g.out.modified = false, info.ModTime(), info.ModTime()
	return n, nil
}

func (g *growing) settle() (int, error) {
	g.settled, g.restedAt = true, time.Now()
	return 0, normalize.ErrIdle
}

// pause moves the mark, and returns an error if there is no reason to wait for more.
func (g *growing) pause(info os.FileInfo, atEnd bool) error {
	at, quiet := g.at, time.Since(g.grewAt)
	if atEnd && quiet >= lingerTime {
		if err := g.out.report(); err != nil {
			return err
		}
	}
	// Coverage that is held back would be lost in a crash, unless the next run opens the file again.
	if !g.out.holdsBack() {
		at = at.doneWith(at.Offset, info)
	}
	listed, crowded := g.rest(at)
	switch {
	case !atEnd || quiet < lingerTime:
		return nil
	case !listed && time.Since(g.restedAt) > lingerTime:
		return io.EOF
	case listed && (crowded || quiet > keepOpen):
		return errLetGo
	}
	return nil
}
