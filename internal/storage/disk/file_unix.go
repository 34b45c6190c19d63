//go:build unix

package disk

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// identityOf returns a text that changes when another file takes this one's place, whatever its size and modification time.
// It has the time of the last change too, since the number of a deleted file is soon given to a new one.
func identityOf(name string) (string, error) {
	var info unix.Stat_t
	err := unix.Stat(name, &info)
	return fmt.Sprint(info.Ino, info.Ctim.Nano()), err
}

func inodeOf(name string) (uint64, error) {
	var info unix.Stat_t
	err := unix.Stat(name, &info)
	return info.Ino, err
}

func canWrite(name string) bool { return unix.Access(name, unix.W_OK) == nil }

// markInUse lasts until the file is closed, or its process has died. A file system without locks leaves it unmarked.
func markInUse(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_EX) }

func isInUse(file *os.File) bool {
	return unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == unix.EWOULDBLOCK
}
