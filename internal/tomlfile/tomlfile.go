// Package tomlfile reads the TOML that users write, and takes no unknown key.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// ErrUnknownKey is wrapped once for each.
var ErrUnknownKey = errors.New("unknown key")

// Decode names the line of an error, but does not quote it: someone may have put a secret there.
func Decode(name string, text []byte, into any) error {
	err := toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff")))).DisallowUnknownFields().Decode(into)
	if err == nil {
		return nil
	}
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var unknown []error
		for _, e := range strict.Errors {
			line, _ := e.Position()
			unknown = append(unknown, fmt.Errorf("%s:%d: %w %s", name, line, ErrUnknownKey, strings.Join(e.Key(), ".")))
		}
		return errors.Join(unknown...)
	}
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := e.Position()
		name = fmt.Sprintf("%s:%d", name, line)
	}
	problem := wrongType.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "this key takes a value of type $2, not a TOML $1")
	return fmt.Errorf("%s: %s", name, problem)
}

// wrongType is the decoder's message, which names a field of Go's.
var wrongType = regexp.MustCompile(`^cannot decode TOML ([a-z ]+) into struct field \S+ of type (.*)`)

// File is one of a set. Its Name has no extension.
type File struct {
	Name, Path string
	Text       []byte
}

// Overlay returns the .toml files of builtIn and of folder, by name. Folder may be "", and wins.
func Overlay(builtIn fs.FS, folder string) ([]File, error) {
	found := map[string]File{}
	layers := []fs.FS{builtIn}
	if folder != "" {
		layers = append(layers, os.DirFS(folder))
	}
	for _, layer := range layers {
		entries, err := fs.ReadDir(layer, ".")
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			extension := path.Ext(entry.Name())
			if entry.IsDir() || !strings.EqualFold(extension, ".toml") || strings.HasPrefix(entry.Name(), ".") {
				continue
			}
			f := File{Name: strings.TrimSuffix(entry.Name(), extension), Path: filepath.Join(folder, entry.Name())}
			if f.Text, err = fs.ReadFile(layer, entry.Name()); err != nil {
				return nil, err
			}
			found[f.Name] = f
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b File) int { return strings.Compare(a.Name, b.Name) }), nil
}

// Params are a query's values. TOML may give them as text, numbers or booleans.
type Params map[string]any

// Text returns them as a person would type them.
func (p Params) Text() map[string]string {
	typed := map[string]string{}
	for name, value := range p {
		typed[name] = fmt.Sprint(value)
	}
	return typed
}
