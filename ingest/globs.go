package ingest

import (
	"errors"
	"fmt"
	"path/filepath"
)

// CheckGlobs returns what is wrong with a section's paths.
func CheckGlobs(paths []string) error {
	if len(paths) == 0 {
		return errors.New("set paths to one or more globs")
	}
	for _, glob := range paths {
		if _, err := filepath.Match(glob, ""); err != nil {
			return fmt.Errorf("%q: %w", glob, err)
		}
	}
	return nil
}
