package bench

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"rallylog/bench/meter"
)

// tool is one of those that are set side by side.
type tool struct {
	name string
	// load fills an empty folder, from the tool's start until all rows can be queried, and checks them.
	load func(b *testing.B, h history, dir string) meter.Reading
	// mergedBytes forces merges, and waits for them.
	mergedBytes func(b *testing.B, dir string) int64
}

var (
	rallylog  = tool{"rallylog", loadRallylog, rallylogBytes}
	collector = tool{"collector", loadCollector, engineBytes}
)

func tools() []tool {
	return []tool{rallylog, {"victorialogs", loadVictoriaLogs, victoriaLogsBytes}, collector, {"ceiling", loadCeiling, engineBytes}}
}

func (t tool) dir(b *testing.B, h history) string {
	return inWork(b, "stores", t.name+"-"+filepath.Base(h.dir))
}

func (t tool) reload(b *testing.B, h history) (reading meter.Reading) {
	remake(b, t.dir(b, h), func() { reading = t.load(b, h, t.dir(b, h)) })
	return reading
}

// loaded returns the store that an earlier import left, or else a new one.
func (t tool) loaded(b *testing.B, h history) string {
	return kept(b, t.dir(b, h), func() { t.load(b, h, t.dir(b, h)) })
}

// startMeter first has the disk catch up, so that no tool waits for what another wrote.
func startMeter(data string) *meter.Meter {
	syscall.Sync()
	m := meter.Start()
	m.WatchServices(data)
	return m
}

// peer builds one from its module under peers, the first time that it is needed.
func peer(b *testing.B, name, pkg string) string {
	path := inWork(b, "bin", name)
	if _, err := os.Stat(path); err != nil {
		run(b, exec.Command("go", "build", "-C", filepath.Join("peers", name), "-o", path, pkg))
	}
	return path
}

func engineBytes(b *testing.B, dir string) int64 { return openEngine(b, dir).mergedBytes() }

func folderBytes(b *testing.B, dir string) (bytes int64) {
	eachFile(b, dir, func(file *os.File) {
		info, err := file.Stat()
		must(b, err)
		bytes += info.Size()
	})
	return bytes
}

// warm brings an input into the page cache, so that the first to read it is not the slowest.
func warm(b *testing.B, dir string) {
	eachFile(b, dir, func(file *os.File) {
		_, err := io.Copy(io.Discard, file)
		must(b, err)
	})
}

func eachFile(b *testing.B, dir string, do func(*os.File)) {
	must(b, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		do(file)
		return nil
	}))
}
