package upkeep

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

// Backup is one that has been checked in full.
type Backup struct {
	Manifest
	file *zip.ReadCloser
}

var errNewerBackup = errors.New("a newer rallylog made this backup: upgrade this one")

// OpenBackup reads all of a backup, and refuses it if any of it is damaged or of a newer release.
func OpenBackup(path string) (*Backup, error) {
	file, err := zip.OpenReader(path)
	if errors.As(err, new(*fs.PathError)) {
		return nil, err
	}
	b := &Backup{file: file}
	if err == nil {
		if err = b.check(); err != nil {
			b.Close()
		}
	}
	switch {
	case errors.Is(err, errNewerBackup):
		return nil, fmt.Errorf("%s: %w", path, err)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, or is no backup of rallylog's (%w): use another copy", path, err)
	}
	return b, nil
}

// Close closes its file.
func (b *Backup) Close() { _ = b.file.Close() }

func (b *Backup) check() error {
	var manifest []byte
	err := b.each(manifestName, func(_ string, content []byte) error { manifest = content; return nil })
	if err != nil {
		return err
	}
	if manifest == nil {
		return errors.New("it has no manifest")
	}
	// The rest of a newer manifest may not read.
	if err = json.Unmarshal(manifest, &b.Manifest); b.Format > backupFormat || b.Migration > clickhouse.Version() {
		return fmt.Errorf("%w (it has format %d and migration %d)", errNewerBackup, b.Format, b.Migration)
	}
	if err != nil {
		return err
	}
	sum := sha256.New()
	err = b.each("", func(name string, content []byte) error {
		if name == manifestName {
			return nil
		}
		if addToSum(sum, name, content); !filepath.IsLocal(name) || !fs.ValidPath(name) {
			return fmt.Errorf("it has a file named %q", name)
		}
		if !strings.HasPrefix(name, packFolder) {
			return nil
		}
		return withPack(content, func(*pack.Pack) error { return nil })
	})
	if err == nil && hex.EncodeToString(sum.Sum(nil)) != b.Sum {
		err = errors.New("its files are not those that its manifest lists")
	}
	return err
}

// each reads, in order, the files whose names have a prefix.
func (b *Backup) each(prefix string, use func(name string, content []byte) error) error {
	const largest = 1 << 30
	for _, file := range b.file.File {
		if !strings.HasPrefix(file.Name, prefix) {
			continue
		}
		reader, err := file.Open()
		if err != nil {
			return err
		}
		var content bytes.Buffer
		_, err = content.ReadFrom(io.LimitReader(reader, largest))
		if err = errors.Join(err, reader.Close()); err == nil {
			err = use(file.Name, content.Bytes())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func withPack(data []byte, use func(*pack.Pack) error) error {
	p, err := pack.Decode(data)
	if err != nil {
		return err
	}
	defer p.Release()
	return use(p)
}

// Replay gives out its records.
func (b *Backup) Replay(ctx context.Context, out normalize.Sink) error {
	return b.each(packFolder, func(_ string, content []byte) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return withPack(content, func(p *pack.Pack) error { return p.Replay(out) })
	})
}

// RestoreLibrary writes the user's own files into folder, and returns those that it left out because folder has others of their names.
func (b *Backup) RestoreLibrary(folder string) (skipped []string, err error) {
	err = b.each(libraryFolder, func(name string, content []byte) error {
		path := filepath.Join(folder, strings.TrimPrefix(name, libraryFolder))
		if present, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			if !bytes.Equal(present, content) {
				skipped = append(skipped, path)
			}
			return nil
		}
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
	})
	return skipped, err
}

// Empty reports whether the store has no records.
func (k *Keeper) Empty(ctx context.Context) (empty bool, err error) {
	const records = "SELECT toBool(count() = 0) FROM ((SELECT 1 FROM stored_events LIMIT 1) UNION ALL (SELECT 1 FROM stored_rejects LIMIT 1))"
	err = k.client.Scan(ctx, records, nil, &empty)
	return empty, err
}

// Adopt adds a backup's erasures to the store's own, and takes its retention unless the store has one.
func (k *Keeper) Adopt(ctx context.Context, m Manifest) error {
	k.marks.fresh = m.Marks
	if err := k.newJob(ctx).onlyMark(ctx); err != nil || k.retention != (Retention{}) {
		return err
	}
	k.retention = m.Retention
	return k.saveRetention(ctx, time.Unix(0, 0).UTC())
}
