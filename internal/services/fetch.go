package services

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	engineVersion   = "26.7.3-stable.1"
	libraryName     = "libchdb.so"
	libraryVariable = "CHDB_LIB_PATH"
)

// enginePackages are the npm packages in which ClickHouse's makers publish the
// engine. npm checks every download; sha512 also pins the ones that were tested.
var enginePackages = map[string]struct{ name, sha512 string }{
	"linux/amd64":  {"@chdb/lib-linux-x64-gnu", "XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="},
	"linux/arm64":  {name: "@chdb/lib-linux-arm64-gnu"},
	"darwin/arm64": {name: "@chdb/lib-darwin-arm64"},
	"darwin/amd64": {name: "@chdb/lib-darwin-x64"},
}

// engineLibrary returns the engine's path, and fetches it into the user's cache on first use.
func engineLibrary(ctx context.Context, notices io.Writer) (string, error) {
	if path := os.Getenv(libraryVariable); path != "" {
		return filepath.Abs(path)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "rallylog", "engine-"+engineVersion)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	fetching, err := lock(ctx, filepath.Join(dir, "fetch.lock"), syscall.LOCK_EX)
	if err != nil {
		return "", err
	}
	defer fetching.Close()
	library := filepath.Join(dir, libraryName)
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}
	if err := fetchEngine(ctx, library, notices); err != nil {
		return "", fmt.Errorf("fetch the engine: %w\nWithout npm, set %s to a copy of %s, or use --clickhouse URL", err, libraryVariable, libraryName)
	}
	return library, nil
}

func fetchEngine(ctx context.Context, library string, notices io.Writer) error {
	source, ok := enginePackages[runtime.GOOS+"/"+runtime.GOARCH]
	if !ok {
		return fmt.Errorf("none is published for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	// A folder of its own, since the npm of a command that was killed may still be writing to an earlier one.
	scraps, _ := filepath.Glob(filepath.Join(filepath.Dir(library), "partial*"))
	for _, scrap := range scraps {
		_ = os.RemoveAll(scrap)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(library), "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	var complaints bytes.Buffer
	npm := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", source.name+"@"+engineVersion)
	npm.Dir, npm.Stderr = scratch, &complaints
	if err := withDots(notices, "Fetching the ClickHouse engine with npm (180 MB, first run only)", npm.Run); err != nil {
		return fmt.Errorf("npm pack: %w %s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	archives, _ := filepath.Glob(filepath.Join(scratch, "*.tgz"))
	if len(archives) != 1 {
		return errors.New("npm pack left no archive")
	}
	unpacked := filepath.Join(scratch, libraryName)
	if err := withDots(notices, "Unpacking it into "+filepath.Dir(library), func() error {
		return unpack(archives[0], source.sha512, unpacked)
	}); err != nil {
		return err
	}
	return os.Rename(unpacked, library)
}

func unpack(archive, wantSum, target string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha512.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, 1<<62)); err != nil {
		return err
	}
	if wantSum != "" && wantSum != base64.StdEncoding.EncodeToString(sum.Sum(nil)) {
		return errors.New("the archive does not have the expected checksum")
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for members := tar.NewReader(unzipped); ; {
		member, err := members.Next()
		if err != nil {
			return fmt.Errorf("find %s in the archive: %w", libraryName, err)
		}
		if member.Name != "package/"+libraryName {
			continue
		}
		out, err := os.OpenFile(target, os.O_CREATE|os.O_WRONLY, 0o700)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, members)
		return errors.Join(err, out.Sync(), out.Close())
	}
}

// withDots prints a dot for each second of work, since npm reports no progress.
func withDots(w io.Writer, title string, work func() error) error {
	fmt.Fprint(w, title, " ")
	defer fmt.Fprintln(w)
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(time.Second):
			fmt.Fprint(w, ".")
		}
	}
}
