package services

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"rallylog/sinks/clickhouse"
)

// formatFile holds the number of the last migration of the newest release that has used the
// directory. So a release that changes anything else in it, the engine included, adds a migration too.
const formatFile = "format"

// claimFormat refuses, without writing, a directory that a newer release has used, and marks any other as this one's.
func claimFormat(dir string) error {
	path, own := filepath.Join(dir, formatFile), clickhouse.Version()
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = []byte("0"), nil // The first release wrote none.
	}
	if err != nil {
		return err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	switch {
	case err != nil || format > own:
		return fmt.Errorf("%s says that a newer rallylog has used it (format %.20q, and this one knows %d): upgrade this one",
			path, strings.TrimSpace(string(text)), own)
	case format == own:
		return nil
	}
	draft, err := os.CreateTemp(dir, "."+formatFile)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, own)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
