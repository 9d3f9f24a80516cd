package follow

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"
)

// sampleBytes is how much of each end of the part read identifies a file.
const sampleBytes = 1024

// mark is a file's checkpoint. It goes by content, since rotation changes names and reuses inodes.
type mark struct {
	// Offset is how far every whole record has been emitted, and Digest identifies the bytes before it.
	Offset int64  `msgpack:"o"`
	Digest uint64 `msgpack:"d"`
	// Size and Modified spare a file that has not changed from being opened.
	Size     int64 `msgpack:"s"`
	Modified int64 `msgpack:"m"`
}

// doneWith says that nothing more can come of the first size bytes.
func (m mark) doneWith(size int64, info os.FileInfo) mark {
	m.Size, m.Modified = size, info.ModTime().UnixNano()
	return m
}

func (m mark) unchanged(info os.FileInfo) bool {
	return m.Size == info.Size() && m.Modified == info.ModTime().UnixNano()
}

func (m mark) fits(file *os.File) bool { return digest(file, m.Offset) == m.Digest }

// digest returns 0 for no bytes, and for a file that is too short.
func digest(file *os.File, offset int64) uint64 {
	var sample [2 * sampleBytes]byte
	n := min(offset, sampleBytes)
	_, headErr := file.ReadAt(sample[:n], 0)
	_, tailErr := file.ReadAt(sample[n:2*n], offset-n)
	if n == 0 || headErr != nil || tailErr != nil {
		return 0
	}
	return xxh3.Hash(sample[:2*n])
}

// resumeAt returns how much of a file was read before, under its own name or the one it was rotated from.
func resumeAt(file *os.File, marks map[string]mark) (offset int64) {
	for path, m := range marks {
		if m.Offset > offset && rotatedFrom(file.Name(), path) && m.fits(file) {
			offset = m.Offset
		}
	}
	return offset
}

// rotatedFrom holds for app.log itself, app.log.1 and app-2026.log, given app.log or app.log.1.
func rotatedFrom(path, original string) bool {
	stem, _, _ := strings.Cut(filepath.Base(original), ".")
	return filepath.Dir(path) == filepath.Dir(original) && strings.HasPrefix(filepath.Base(path), stem)
}
