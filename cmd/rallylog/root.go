package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"rallylog/internal/config"
	"rallylog/internal/desk"
	"rallylog/internal/library"
	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/normalize"
)

// exitCode ends a command that has already said all that it has to say.
type exitCode int

const (
	exitError   exitCode = 1
	exitRejects exitCode = 4
)

func (c exitCode) Error() string { return "exit status " + strconv.Itoa(int(c)) }

// app is what every command shares. Results go to stdout, and all else to stderr.
type app struct {
	stdout, stderr io.Writer

	dataDir, clickhouseURL, natsURL, configPath, ownDir string
	verbose                                             bool
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: stderr}
	root := &cobra.Command{
		Use:           "rallylog",
		Short:         "Learn what a group of AI agents did, and what it cost",
		Example:       "  rallylog demo\n  rallylog import captures/\n  rallylog query recent_rallies",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.dataDir, "data", "", "data `directory` (RALLYLOG_DATA, else ~/.local/share/rallylog)")
	flags.StringVar(&a.clickhouseURL, "clickhouse", "", "`URL` of an outside ClickHouse (RALLYLOG_CLICKHOUSE)")
	flags.StringVar(&a.natsURL, "nats", "", "`URL` of an outside NATS (RALLYLOG_NATS)")
	flags.StringVar(&a.configPath, "config", "", "configuration `file` (RALLYLOG_CONFIG, else rallylog.toml if there is one)")
	flags.StringVar(&a.ownDir, "library", "", "`folder` of your own queries, findings, dashboards and alerts (RALLYLOG_LIBRARY, else library in the data directory)")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log each step and its time")
	root.AddCommand(a.demoCommand(), a.importCommand(), a.queryCommand(), a.sqlCommand())
	root.AddCommand(a.diagnoseCommand(), a.rallyCommand(), a.traceCommand(), a.searchCommand(), a.tailCommand(), a.reportCommand())
	root.AddCommand(a.serveCommand(), a.connectCommand(), a.exportCommand())
	root.AddCommand(a.initCommand(), a.runCommand(), a.statusCommand(), a.doctorCommand())
	root.AddCommand(a.eraseCommand(), a.retentionCommand(), a.backupCommand(), a.restoreCommand(), a.rejectsCommand(), a.reparseCommand())
	root.AddCommand(a.migrateCommand(), a.versionCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	var code exitCode
	if err != nil && !errors.As(err, &code) {
		if code = exitError; ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) || errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		a.sayf("rallylog: %v", err)
	}
	return int(code)
}

// sayf prints a line to stderr. What it is given may come from a log, or hold a secret.
func (a *app) sayf(format string, args ...any) {
	fmt.Fprintln(a.stderr, harmless(fmt.Sprintf(format, args...)))
}

func harmless(text string) string { return output.Lines(string(normalize.Mask([]byte(text)))) }

// logger writes what is at level or above, or everything under --verbose.
func (a *app) logger(level zapcore.Level) *zap.Logger {
	if a.verbose {
		level = zapcore.DebugLevel
	}
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(harmlessWriter{a.stderr})), level))
}

type harmlessWriter struct{ io.Writer }

func (w harmlessWriter) Write(entry []byte) (int, error) {
	_, err := io.WriteString(w.Writer, harmless(string(entry)))
	return len(entry), err
}

// storeOptions says where the flags and the environment put the data.
func (a *app) storeOptions() (options pipeline.Options, err error) {
	options = pipeline.Options{
		DataDir:       cmp.Or(a.dataDir, os.Getenv("RALLYLOG_DATA")),
		ClickHouseURL: cmp.Or(a.clickhouseURL, os.Getenv("RALLYLOG_CLICKHOUSE")),
		NATSURL:       cmp.Or(a.natsURL, os.Getenv("RALLYLOG_NATS")),
		Notices:       a.stderr,
		Log:           a.logger(zapcore.WarnLevel),
	}
	if options.DataDir == "" {
		// With both servers outside, only the library and the web token would go there.
		if options.DataDir, err = userDataDir("rallylog"); options.ClickHouseURL != "" && options.NATSURL != "" {
			err = nil
		}
	}
	return options, err
}

func (a *app) openStore() (*pipeline.Store, error) {
	options, err := a.storeOptions()
	if err != nil {
		return nil, err
	}
	return pipeline.Open(options)
}

// ownLibrary returns the folder of the user's own files. Only one that they name must exist.
func (a *app) ownLibrary() (library.Folder, error) {
	if folder := cmp.Or(a.ownDir, os.Getenv("RALLYLOG_LIBRARY")); folder != "" {
		_, err := os.ReadDir(folder)
		return library.Folder(folder), err
	}
	options, err := a.storeOptions()
	return library.Folder(filepath.Join(options.DataDir, "library")), err
}

// atDesk opens the store for reading, for as long as work takes.
func (a *app) atDesk(ctx context.Context, work func(*desk.Desk) error) error {
	own, err := a.ownLibrary()
	if err != nil {
		return err
	}
	store, err := a.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	d, err := desk.Open(ctx, store, own)
	if err != nil {
		return err
	}
	defer d.Close()
	return work(d)
}

// namedConfig is the configuration file that the user has named, or "".
func (a *app) namedConfig() string { return cmp.Or(a.configPath, os.Getenv("RALLYLOG_CONFIG")) }

// config returns the defaults if no file is named and the folder has none.
func (a *app) config() (*config.Config, error) {
	settings, err := config.Load(cmp.Or(a.namedConfig(), config.FileName))
	if errors.Is(err, fs.ErrNotExist) && a.namedConfig() == "" {
		return config.Default(), nil
	}
	return settings, err
}

func userDataDir(name string) (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: name a data directory with --data", err)
	}
	return filepath.Join(home, ".local", "share", name), nil
}
