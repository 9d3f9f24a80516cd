package main

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"

	"rallylog/ingest/files"
	"rallylog/internal/output"
)

const progressInterval = 200 * time.Millisecond

// progress keeps one line of a terminal up to date, and prints nothing elsewhere.
type progress struct {
	bytes   atomic.Int64
	loading atomic.Bool
	stop    func()
}

func showProgress(w io.Writer, list []files.File) *progress {
	p := &progress{stop: func() {}}
	if output.TerminalWidth(w) == 0 {
		return p
	}
	var total int64
	for _, file := range list {
		total += file.Size
	}
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer fmt.Fprint(w, "\r"+ansi.EraseLineRight)
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-quit:
				return
			case <-ticks:
				fmt.Fprint(w, "\r", p.line(total), ansi.EraseLineRight)
			}
		}
	})
	p.stop = sync.OnceFunc(func() {
		close(quit)
		drawing.Wait()
	})
	return p
}

func (p *progress) line(total int64) string {
	switch read := p.bytes.Load(); {
	case p.loading.Load():
		return fmt.Sprintf("Read %.1f MB; building the views", float64(read)/1e6)
	case total > 0 && read <= total:
		return fmt.Sprintf("Reading %.1f of %.1f MB (%d%%)", float64(read)/1e6, float64(total)/1e6, 100*read/total)
	default:
		return fmt.Sprintf("Reading %.1f MB; Ctrl-C ends the import", float64(read)/1e6)
	}
}
