package upkeep

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

// A backup is a zip file of packs, the user's own files, and last a manifest. It has nothing
// derived and no table's layout, so any later release can load it, as it can a queued pack.
const (
	backupFormat  = 1
	packFolder    = "packs/"
	libraryFolder = "library/"
	manifestName  = "manifest.json"
)

// Manifest describes a backup, and holds what is not a record.
type Manifest struct {
	Format int `json:"format"`
	// Migration is the last one of the release that wrote it.
	Migration int       `json:"migration"`
	Made      time.Time `json:"made"`
	// Events and Rejects include the queued ones, which may repeat those that are stored.
	Events  int64 `json:"events"`
	Rejects int64 `json:"rejects"`
	// Sum is the SHA-256 of the name and content of every other file, in order.
	Sum string `json:"sum"`

	Retention   Retention         `json:"retention"`
	Marks       []Mark            `json:"erasures"`
	Checkpoints map[string][]byte `json:"checkpoints"`
}

// Extras are what a backup holds besides ClickHouse's tables.
type Extras struct {
	Checkpoints map[string][]byte
	Queued      Packs
	// OwnFolder is the user's library, which need not exist.
	OwnFolder string
}

type archive struct {
	*zip.Writer
	sum  hash.Hash
	made time.Time
}

func (a archive) add(name string, content []byte) error {
	addToSum(a.sum, name, content)
	file, err := a.CreateHeader(&zip.FileHeader{Name: name, Modified: a.made})
	if err == nil {
		_, err = file.Write(content)
	}
	return err
}

func addToSum(sum hash.Hash, name string, content []byte) {
	_, _ = fmt.Fprintf(sum, "%s\x00%d\x00", name, len(content))
	_, _ = sum.Write(content)
}

// Backup writes the whole store.
func (k *Keeper) Backup(ctx context.Context, to io.Writer, extras Extras) (m Manifest, err error) {
	m = Manifest{Format: backupFormat, Migration: clickhouse.Version(), Made: time.Now().UTC(), Retention: k.retention, Checkpoints: extras.Checkpoints}
	out, number := archive{zip.NewWriter(to), sha256.New(), m.Made}, 0
	packs := &pack.Writer{Take: func(data []byte) error {
		number++
		return out.add(fmt.Sprintf("%s%06d", packFolder, number), data)
	}}
	for _, step := range []func() error{
		func() error { return addLibrary(out, extras.OwnFolder) },
		func() error {
			return k.readEvents(ctx, selection{chosen: everything, among: everything}, func(e *normalize.Event) error { m.Events++; return packs.Event(e) })
		},
		func() error {
			return k.readRejects(ctx, func(r *normalize.Reject) error { m.Rejects++; return packs.Reject(r) })
		},
		func() error { return k.readSpans(ctx, everything, nil, packs.Span) },
		func() error {
			return extras.Queued(func(p *pack.Pack) error {
				k.marks.studyAll(p)
				p = k.admit(p)
				m.Events, m.Rejects = m.Events+int64(p.Events.Rows), m.Rejects+int64(p.Rejects.Rows)
				return p.Replay(packs)
			})
		},
		packs.Flush,
		func() (err error) { m.Marks, err = k.storedMarks(ctx); return err },
	} {
		if err := step(); err != nil {
			return m, err
		}
	}
	m.Marks, m.Sum = append(m.Marks, k.marks.fresh...), hex.EncodeToString(out.sum.Sum(nil))
	manifest, err := json.Marshal(m)
	return m, errors.Join(err, out.add(manifestName, manifest), out.Close())
}

// addLibrary takes the files that a library is made of, since its folder may hold more, such as this very backup.
func addLibrary(out archive, folder string) error {
	files := os.DirFS(folder)
	paths, _ := fs.Glob(files, "*/*")
	for _, name := range paths {
		part, _, _ := strings.Cut(name, "/")
		if about, err := fs.Stat(files, name); err != nil || about.IsDir() || !slices.Contains(libraryParts, part) {
			continue
		}
		content, err := fs.ReadFile(files, name)
		if err == nil {
			err = out.add(libraryFolder+name, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var libraryParts = []string{"queries", "findings", "dashboards", "alerts"}
