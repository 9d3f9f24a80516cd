package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	scanEvery = 500 * time.Millisecond
	// maxOpen bounds the files being read. The rest wait their turn.
	maxOpen = 256
)

// scanner keeps a follower on each file that has something new.
type scanner struct {
	*Collector
	env   *ingest.Env
	marks *ingest.Marks[mark]
	open  []*follower
	ended chan ending
}

type ending struct {
	follower *follower
	err      error
}

func (s *scanner) run(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		for len(s.open) > 0 {
			err = cmp.Or(s.finish(<-s.ended), err)
		}
	}()
	scans := time.NewTicker(scanEvery)
	defer scans.Stop()
	for s.scan(ctx); err == nil; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case e := <-s.ended:
			err = s.finish(e)
		case <-scans.C:
			s.scan(ctx)
		}
	}
	return err
}

// finish returns only a failure of the output. One bad file does not stop the others.
func (s *scanner) finish(e ending) error {
	s.open = slices.DeleteFunc(s.open, func(f *follower) bool { return f == e.follower })
	_, unreadable := errors.AsType[*normalize.InputError](e.err)
	_, broken := errors.AsType[*fs.PathError](e.err)
	if unreadable || broken {
		s.env.Warn(fmt.Errorf("%s: %w", e.follower.file.Name(), e.err))
		return nil
	}
	return e.err
}

func (s *scanner) scan(ctx context.Context) {
	// Taken first, since a new file's mark replaces the one that its rotated forerunner needs.
	marks := maps.Collect(s.marks.All())
	names := map[*follower]string{}
	listed := map[string]bool{}
	var changed []match
	found := s.matches()
	for _, m := range found {
		listed[m.path] = true
		if i := slices.IndexFunc(s.open, func(f *follower) bool { return os.SameFile(f.info, m.info) }); i >= 0 {
			names[s.open[i]] = cmp.Or(names[s.open[i]], m.path)
		} else if !marks[m.path].unchanged(m.info) {
			changed = append(changed, m)
		}
	}

	crowded := len(s.open)+len(changed) > maxOpen
	for _, f := range s.open {
		f.direct(names[f], crowded)
	}
	for _, m := range changed[:min(len(changed), maxOpen-len(s.open))] {
		s.start(ctx, m, marks)
	}
	// Marks are kept while a folder may only be unmounted.
	if err := s.unmatched(found); err != nil {
		s.env.Warn(err)
	} else if !crowded {
		for path := range marks {
			if !listed[path] {
				s.marks.Set(path, mark{})
			}
		}
	}
	if !crowded && !slices.ContainsFunc(s.open, (*follower).behind) {
		s.env.CaughtUp(time.Now())
	}
}

func (s *scanner) start(ctx context.Context, m match, marks map[string]mark) {
	file, err := os.Open(m.path)
	if err == nil {
		// The name may have gone to another file since the scan.
		if m.info, err = file.Stat(); err != nil {
			file.Close()
		}
	}
	if err != nil {
		s.env.Warn(err)
		return
	}
	if slices.ContainsFunc(s.open, func(f *follower) bool { return os.SameFile(f.info, m.info) }) {
		file.Close()
		return
	}
	f := &follower{file: file, info: m.info, marks: s.marks, name: m.path, resume: resumeAt(file, marks)}
	s.open = append(s.open, f)
	go func() {
		defer file.Close()
		s.ended <- ending{f, ingest.Guard(func() error { return f.run(ctx, s.env, m.section) })}
	}()
}
