// Package files reads files, folders and pipes.
package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File is one input. Size is 0 for a pipe.
type File struct {
	Path string
	Size int64
}

// List expands folders into the files under them, and names each file once
// however many paths and links lead to it. Inside a folder it leaves out names
// that start with a dot, and pipes and devices, which might never end.
func List(paths []string) ([]File, error) {
	l := lister{seen: map[string]bool{}}
	for _, path := range paths {
		if path == Stdin {
			l.add(path, path, 0)
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if err := l.visit(path, resolve(path), info); err != nil {
			return nil, err
		}
	}
	return withoutSidecars(l.files), nil
}

type lister struct {
	files []File
	// seen holds the resolved paths of the files and folders visited.
	seen map[string]bool
}

// resolve follows links as far as it can: one such as /dev/fd/63 leads to no path.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func (l *lister) add(path, resolved string, size int64) {
	if !l.seen[resolved] {
		l.seen[resolved] = true
		l.files = append(l.files, File{path, size})
	}
}

func (l *lister) visit(path, resolved string, info fs.FileInfo) error {
	switch {
	case info.Mode().IsRegular():
		l.add(path, resolved, info.Size())
	case !info.IsDir():
		l.add(path, resolved, 0)
	case !l.seen[resolved]:
		l.seen[resolved] = true
		return l.visitFolder(path, resolved)
	}
	return nil
}

func (l *lister) visitFolder(folder, resolvedFolder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("list %s: %w", folder, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path, resolved := filepath.Join(folder, entry.Name()), filepath.Join(resolvedFolder, entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 {
			resolved = resolve(path)
		}
		switch info, err := os.Stat(path); {
		case err != nil:
			// Import reports a broken link beside the files that did load.
			l.add(path, resolved, 0)
		case info.IsDir() || info.Mode().IsRegular():
			if err := l.visit(path, resolved, info); err != nil {
				return err
			}
		}
	}
	return nil
}
