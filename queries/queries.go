// Package queries holds rallylog's SQL: the steps that derive rallies and
// spend, the views, the findings, and the saved queries.
package queries

import (
	"embed"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

//go:embed derive views parts findings forensics *.sql
var files embed.FS

// file is a .sql file. Its opening comment may hold "-- key: value" lines.
type file struct {
	name, text string
}

// directives returns the value of each "-- key:" line.
func (f file) directives(key string) (values []string) {
	for line := range strings.Lines(f.text) {
		if comment, ok := strings.CutPrefix(line, "--"); ok {
			if name, value, ok := strings.Cut(comment, ":"); ok && strings.TrimSpace(name) == key {
				values = append(values, strings.TrimSpace(value))
			}
		}
	}
	return values
}

// code is what follows the opening comment.
func (f file) code() string {
	text := f.text
	for strings.HasPrefix(text, "--") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSpace(text)
}

func (f file) directive(key string) string { return strings.Join(f.directives(key), " ") }

// readFolder returns a folder's .sql files in the order of their names.
func readFolder(fsys fs.FS, dir string) ([]file, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, err
	}
	var found []file
	for _, entry := range entries {
		extension := path.Ext(entry.Name())
		if entry.IsDir() || !strings.EqualFold(extension, ".sql") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		text, err := fs.ReadFile(fsys, path.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		found = append(found, file{strings.TrimSuffix(entry.Name(), extension), strings.TrimPrefix(string(text), "\ufeff")})
	}
	return found, nil
}

func builtIn(dir string) []file {
	found, err := readFolder(files, dir)
	if err != nil {
		panic(err) // The folder is embedded.
	}
	return found
}

var partPattern = regexp.MustCompile(`\$[a-z_]+`)

// withParts replaces each $name in a built-in file by parts/name.sql. Unlike a view, a
// part sees its reader's WITH, and ClickHouse plans it in the same pass.
// One that is known to be empty, and is read only by an IN, need not be planned at all.
func withParts(text string, empty ...string) string {
	for _, name := range empty {
		text = strings.ReplaceAll(text, "IN ($"+name+")", "IN ()")
	}
	return partPattern.ReplaceAllStringFunc(text, func(name string) string { return withParts(part(name[1:]).code(), empty...) })
}

func part(name string) file { return builtInFile("parts/" + name) }

func builtInFile(name string) file {
	text, err := files.ReadFile(name + ".sql")
	if err != nil {
		panic(err) // Callers name an embedded file.
	}
	return file{name, string(text)}
}

// Views returns the statements that define the views, each after those that it reads.
// Every command calls it, so it must take no more than a millisecond or two.
func Views() (statements []string) {
	for _, view := range builtIn("views") {
		statements = append(statements, withParts(view.text))
	}
	return append(statements, findingsViews()...)
}
