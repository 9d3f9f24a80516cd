package services

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/creack/pty"
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// The embedded ClickHouse's database and users, as users.xml names them.
const (
	Database    = "rallylog"
	WriterUser  = "writer"
	AnalystUser = "analyst"
)

var (
	//go:embed config.xml
	serverConfig []byte
	//go:embed users.xml
	usersConfig string
)

const listenQuery = `SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
SELECT getServerPort('tcp_port'), getServerPort('http_port') INTO OUTFILE '` + draftPortsFile + `' TRUNCATE FORMAT TSV`

// serveClickHouse runs `clickhouse local` from the shared library, in dir, as a server.
func serveClickHouse(ctx context.Context, dir string, credentials Credentials, library string) error {
	users := fmt.Appendf(nil, usersConfig, sha256.Sum256([]byte(credentials.Writer)), sha256.Sum256([]byte(credentials.Analyst)))
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "config.xml"), serverConfig, 0o600),
		os.WriteFile(filepath.Join(dir, "users.xml"), users, 0o600),
	); err != nil {
		return err
	}
	handle, err := purego.Dlopen(library, purego.RTLD_NOW)
	if err != nil {
		return fmt.Errorf("load the engine (%s names another copy): %w", libraryVariable, err)
	}
	var run func(argc int32, argv **byte) uintptr
	purego.RegisterLibFunc(&run, handle, "chdb_query_cmdline")

	// The prompt keeps the engine alive, also after a refused login, and the
	// end of its input stops the engine cleanly.
	master, terminal, err := pty.Open()
	if err != nil {
		return err
	}
	if err := unix.Dup2(int(terminal.Fd()), 0); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { master.Close() })

	if err := confine(dir); err != nil {
		return err
	}
	arguments := []string{"clickhouse", "--config-file=" + filepath.Join(dir, "config.xml"), "--path=" + filepath.Join(dir, "store"), "--logger.log=" + filepath.Join(dir, "server.log"),
		"--log-level=error", "--interactive", "--disable_suggestion", "--history_file=/dev/null", "--query=" + listenQuery}
	argv := make([]*byte, len(arguments)+1)
	for i, argument := range arguments {
		argv[i] = &append([]byte(argument), 0)[0]
	}
	run(int32(len(arguments)), &argv[0])
	runtime.KeepAlive(argv)
	if ctx.Err() == nil {
		return errors.New("the engine stopped unasked")
	}
	return nil
}
