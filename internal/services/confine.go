package services

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// draftPortsFile is where the engine writes its ports. Commands learn them only once it is confined.
const draftPortsFile = portsFile + ".draft"

// confine keeps the engine's users from this machine's files and network. The caller then runs the engine.
//
// Run as `clickhouse local`, the engine lets anyone call the scalar function file(), whatever their
// grants, and no setting turns that off. But the function first resolves the working directory.
// So once the engine has started, which needs one, the process moves to a directory that is gone.
func confine(dir string) error {
	draft, nowhere := filepath.Join(dir, draftPortsFile), filepath.Join(dir, "nowhere")
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(nowhere, 0o700)); err != nil {
		return err
	}
	go func() {
		for ports := []byte(nil); !bytes.HasSuffix(ports, []byte("\n")); ports, _ = os.ReadFile(draft) {
			time.Sleep(2 * time.Millisecond)
		}
		err := errors.Join(os.Chdir(nowhere), os.Remove(nowhere))
		if err == nil {
			err = os.Rename(draft, filepath.Join(dir, portsFile))
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "confine the engine:", err)
			os.Exit(1)
		}
	}()
	return fenceThread(dir)
}
