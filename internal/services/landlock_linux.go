package services

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// mayWrite is every right to change files that the first version of Landlock knows.
	mayWrite = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		// The first version forbids all moves between folders, so the second is needed.
		unix.LANDLOCK_ACCESS_FS_REFER
)

// fenceThread has the kernel keep this thread, and all that it starts, from writing outside dir
// and from opening TCP connections. The engine's own rules leave ways to do both: a subquery's
// SETTINGS escape the analyst's constraints. A kernel without Landlock is no error.
func fenceThread(dir string) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || version < 2 {
		return nil
	}
	handled := unix.LandlockRulesetAttr{Handled_access_fs: mayWrite}
	// An engine that has been given more configuration may be part of a cluster.
	if _, err := os.Stat(filepath.Join(dir, "config.d")); err != nil && version >= 4 {
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return fmt.Errorf("fence the engine in: %w", errno)
	}
	defer unix.Close(int(rules))
	runtime.LockOSThread()
	err := errors.Join(allow(rules, dir, mayWrite), allow(rules, os.DevNull, unix.LANDLOCK_ACCESS_FS_WRITE_FILE), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); err != nil || errno != 0 {
		return fmt.Errorf("fence the engine in: %w", cmp.Or(err, error(errno)))
	}
	return nil
}

func allow(rules uintptr, path string, rights uint64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(file.Fd())}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
