// Package follow reads the files that match some globs, as they grow and are rotated.
package follow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rallylog/ingest"
	"rallylog/internal/moment"
	"rallylog/normalize"
)

// Config is one [[files]] section.
type Config struct {
	Paths []string `toml:"paths"`
	// The rest says what content cannot, as the flags of import do.
	Source    string `toml:"source"`
	Thread    string `toml:"thread"`
	Zone      string `toml:"tz"`
	DateOrder string `toml:"date_order"`
}

func (c Config) input() (in normalize.Input, err error) {
	in = normalize.Input{Source: normalize.Source(c.Source), Thread: c.Thread, DateOrder: c.DateOrder}
	if c.Zone != "" {
		in.Zone, err = moment.Zone(c.Zone)
	}
	return in, err
}

// Validate returns what is wrong with the section.
func (c Config) Validate() error {
	if err := ingest.CheckGlobs(c.Paths); err != nil {
		return err
	}
	in, err := c.input()
	if err != nil {
		return fmt.Errorf("tz: %w", err)
	}
	_, err = normalize.Read(strings.NewReader(""), in, ingest.Discard)
	return err
}

// Collector follows the files of every section.
type Collector struct{ sections []Config }

// New returns the collector.
func New(sections []Config) *Collector { return &Collector{sections} }

// Name implements ingest.Collector.
func (*Collector) Name() string { return "files" }

// match is a regular file that a section names.
type match struct {
	path    string
	info    os.FileInfo
	section *Config
}

// matches gives a file to the first section that names it.
func (c *Collector) matches() []match {
	var found []match
	seen := map[string]bool{}
	for i, section := range c.sections {
		for _, glob := range section.Paths {
			// Validate has checked the pattern, which is all that can fail.
			paths, _ := filepath.Glob(glob)
			for _, path := range paths {
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !seen[path] {
					seen[path] = true
					found = append(found, match{path, info, &c.sections[i]})
				}
			}
		}
	}
	return found
}

// Check passes if each section matches a file, and all can be opened.
func (c *Collector) Check(context.Context) error {
	found := c.matches()
	for _, m := range found {
		file, err := os.Open(m.path)
		if err != nil {
			return fmt.Errorf("%w; let rallylog's user read it", err)
		}
		file.Close()
	}
	return c.unmatched(found)
}

// unmatched names a section that has no file, if there is one.
func (c *Collector) unmatched(found []match) error {
	for i, section := range c.sections {
		if !slices.ContainsFunc(found, func(m match) bool { return m.section == &c.sections[i] }) {
			return fmt.Errorf("no file matches %s; check `paths`, and that rallylog's user may list the folder", strings.Join(section.Paths, " or "))
		}
	}
	return nil
}

// Run implements ingest.Collector.
func (c *Collector) Run(ctx context.Context, env *ingest.Env) error {
	marks, err := ingest.LoadMarks[mark](ctx, env, "files")
	if err != nil {
		return err
	}
	s := &scanner{Collector: c, env: env, marks: marks, ended: make(chan ending, maxOpen)}
	return marks.CommitDuring(ctx, s.run)
}
